#include "loop/law/product.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "engine/block.h"
#include "multiplier/stages.h"

/* The copy keeps the source's order in memory, so that both are walked straight through. */
static void select_columns(const aom_matrix_view *from, const aom_selection *selection, float *to,
                           aom_matrix_view *view)
{
    size_t rows = from->rows, count = selection->count;
    bool by_rows = from->column_stride == 1;
    *view = (aom_matrix_view){to, rows, count, by_rows ? count : 1, by_rows ? 1 : rows};
    for (size_t outer = 0; outer < (by_rows ? rows : count); outer++)
        for (size_t inner = 0; inner < (by_rows ? count : rows); inner++) {
            size_t row = by_rows ? outer : inner,
                   column = selection->index[by_rows ? inner : outer];
            *to++ = from->data[row * from->row_stride + column * from->column_stride];
        }
}

static int prepare(aom_product *self, const aom_matrix_view *whole, const aom_selection *selection,
                   const aom_storage *storage, aom_error *error)
{
    aom_matrix_view view = *whole;
    float *copy = NULL;
    if (selection && selection->index) {
        bool rows = selection->axis == AOM_AXIS_ROWS;
        aom_matrix_view from = rows ? aom_block_transposed(whole) : *whole;
        copy = malloc(from.rows * selection->count * sizeof *copy);
        if (!copy)
            return aom_fail_memory(error);
        select_columns(&from, selection, copy, &view);
        view = rows ? aom_block_transposed(&view) : view;
    }
    self->rows = view.rows;
    self->columns = view.columns;
    int code = aom_multiplier_store(self->multiplier, &view, storage, &self->prepared, error);
    free(copy);
    if (code != 0)
        return code;
    self->eager = aom_matrix_is_eager(self->prepared);
    self->input = aom_matrix_input(self->prepared);
    self->result = aom_lines_alloc(self->rows, sizeof(float));
    return self->result ? 0 : aom_fail_memory(error);
}

int aom_product_create(aom_multiplier *multiplier, const aom_matrix_view *view,
                       const aom_selection *selection, const aom_storage *storage,
                       aom_product **product, aom_error *error)
{
    aom_product *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (aom_product){.holders = 1, .multiplier = multiplier};
    int code = prepare(self, view, selection, storage, error);
    if (code == 0)
        *product = self;
    else
        aom_product_drop(self);
    return code;
}

aom_product *aom_product_hold(aom_product *product)
{
    if (product)
        product->holders++;
    return product;
}

void aom_product_drop(aom_product *product)
{
    if (!product || --product->holders > 0)
        return;
    aom_multiplier_retire(product->multiplier, product->prepared);
    free(product->result);
    free(product);
}

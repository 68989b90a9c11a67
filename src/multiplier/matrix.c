/* Dividing a matrix among the partitions. */
#include <stdlib.h>

#include "base/memory.h"
#include "engine/block.h"
#include "multiplier/internal.h"

/* No engine's count of bytes can overflow below this, however it pads its rows. */
#define MOST_WEIGHTS (SIZE_MAX / 1024)

/* Rows need no final sum, so they are taken whenever there are enough to go round. */
static aom_axis choose_split(const aom_multiplier *multiplier, const aom_matrix_view *view)
{
    if (multiplier->split != AOM_AXIS_AUTO)
        return multiplier->split;
    bool enough = view->rows >= multiplier->partitions || view->rows >= view->columns;
    return enough ? AOM_AXIS_ROWS : AOM_AXIS_COLUMNS;
}

/* Shares differ in size by one line at most. */
static int prepare_shares(aom_multiplier *multiplier, const aom_matrix_view *view,
                          aom_matrix *matrix, aom_error *error)
{
    bool by_rows = matrix->split == AOM_AXIS_ROWS;
    size_t lines = by_rows ? view->rows : view->columns;
    size_t shares = aom_min_size(multiplier->partitions, lines);
    for (size_t i = 0; i < shares; i++) {
        size_t first = lines * i / shares, count = lines * (i + 1) / shares - first;
        aom_share *share = &matrix->share[i];
        share->first_row = by_rows ? first : 0;
        share->first_column = by_rows ? 0 : first;
        aom_matrix_view block = aom_block_of(view, share->first_row, by_rows ? count : view->rows,
                                             share->first_column, by_rows ? view->columns : count);
        aom_partition *partition = &multiplier->partition[i];
        int code = partition->engine->ops->prepare(partition->engine, &block, &share->block, error);
        if (code != 0)
            return aom_fail_within(error, code, "%s", partition->device);
        matrix->shares++;
    }
    return 0;
}

static int find_input(aom_matrix *matrix, aom_error *error)
{
    const aom_prepared *first = matrix->share[0].block;
    if (first && first->columns == matrix->columns)
        matrix->input = first->inbox;
    else
        matrix->input = matrix->own_input = aom_pages_alloc(matrix->columns * sizeof(float));
    return matrix->input ? 0 : aom_fail_memory(error);
}

int aom_multiplier_prepare(aom_multiplier *multiplier, const aom_matrix_view *view,
                           aom_matrix **matrix, aom_error *error)
{
    if (!view->data || view->rows == 0 || view->columns == 0)
        return aom_fail(error, EINVAL, "the matrix is empty");
    if (view->rows > MOST_WEIGHTS / view->columns)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large", view->rows,
                        view->columns);
    aom_matrix *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->rows = view->rows;
    self->columns = view->columns;
    self->split = choose_split(multiplier, view);

    pthread_mutex_lock(&multiplier->preparing);
    int code = prepare_shares(multiplier, view, self, error);
    pthread_mutex_unlock(&multiplier->preparing);
    if (code == 0)
        code = find_input(self, error);
    if (code == 0)
        *matrix = self;
    else
        aom_multiplier_retire(multiplier, self);
    return code;
}

void aom_multiplier_retire(aom_multiplier *multiplier, aom_matrix *matrix)
{
    if (!matrix)
        return;
    pthread_mutex_lock(&multiplier->preparing);
    for (size_t i = 0; i < matrix->shares; i++) {
        aom_engine *engine = multiplier->partition[i].engine;
        engine->ops->retire(engine, matrix->share[i].block);
    }
    pthread_mutex_unlock(&multiplier->preparing);
    aom_pages_free(matrix->own_input);
    free(matrix);
}

float *aom_matrix_input(const aom_matrix *matrix)
{
    return matrix->input;
}

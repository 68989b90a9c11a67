#include "fringe/files/sky_terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    BLOCK = 256,     /* rows that are read together */
    BATCH = 1 << 16, /* rows that are sorted together, so that a shuffled table gives few parts */
};

typedef struct owned_term {
    aom_named_shapelet *owner;
    size_t row;
    aom_shapelet_term term;
} owned_term;

typedef struct workspace {
    aom_cell_text names[BLOCK];
    double numbers[3][BLOCK];
    owned_term owned[BATCH];
    aom_shapelet_term terms[BATCH];
} workspace;

void aom_sky_terms_free(aom_sky_terms *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->shapelets[i].name);
    free(self->shapelets);
}

int aom_sky_terms_expect(aom_sky_terms *self, const char *name, size_t row, aom_error *error)
{
    if (self->count == AOM_MAX_TABLE_SHAPELETS)
        return aom_fail(error, EFBIG, "has more than the limit of %d shapelets; split the table",
                        AOM_MAX_TABLE_SHAPELETS);
    /* The capacity is the least power of two that holds the count. */
    if ((self->count & (self->count - 1)) == 0) {
        aom_named_shapelet *grown =
            realloc(self->shapelets, (self->count ? 2 * self->count : 1) * sizeof *grown);
        if (!grown)
            return aom_fail_memory(error);
        self->shapelets = grown;
    }
    char *copy = strdup(name);
    if (!copy)
        return aom_fail_memory(error);
    self->shapelets[self->count++] = (aom_named_shapelet){.name = copy, .row = row};
    return 0;
}

static int has_name(const void *name, const void *shapelet)
{
    return strcmp(name, ((const aom_named_shapelet *)shapelet)->name);
}

static int by_name(const void *first, const void *second)
{
    const aom_named_shapelet *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

static int order_names(aom_sky_terms *self, aom_error *error)
{
    if (self->count > 1)
        qsort(self->shapelets, self->count, sizeof *self->shapelets, by_name);
    for (size_t i = 1; i < self->count; i++) {
        const aom_named_shapelet *each = &self->shapelets[i];
        if (strcmp(each[-1].name, each->name) == 0)
            return aom_fail(error, EINVAL,
                            "rows %zu and %zu, column NAME: both shapelets are \"%s\", so their "
                            "terms cannot be told apart; rename one",
                            each[-1].row + 1, each->row + 1, each->name);
    }
    return 0;
}

int aom_sky_terms_find(aom_sky_terms *self, const aom_array_file *file, int components,
                       aom_error *error)
{
    static const char *const names[] = {"N1", "N2", "COEFF"};
    int code = order_names(self, error), hdu = components + 1;
    size_t named = aom_tables_named(file, "SHAPELET", &hdu);
    if (code == 0 && named > 1)
        return aom_fail(error, EINVAL, "%zu extensions are named SHAPELET; join them in one",
                        named);
    if (code != 0 || (named == 0 && self->count == 0))
        return code;
    if ((size_t)hdu >= file->count)
        return aom_fail(error, EINVAL,
                        "row %zu (%s) is a shapelet, and no second table holds its terms",
                        self->shapelets->row + 1, self->shapelets->name);
    code = aom_table_open(file, hdu, &self->table, error);
    if (code == 0 && self->table.rows == 0)
        return 0;
    if (code == 0)
        code = aom_column_require(&self->table, "NAME", AOM_COLUMN_TEXT, &self->name, error);
    for (int i = 0; i < 3 && code == 0; i++)
        code = aom_column_require(&self->table, names[i], 1, &self->numbers[i], error);
    return code != 0 ? aom_fail_within(error, code, "the shapelet terms") : 0;
}

/* The cause is already in the error. */
static int blame(const aom_sky_terms *self, size_t row, const aom_column *column, aom_error *error)
{
    return aom_fail_within(error, EINVAL, "shapelet terms (HDU %d), row %zu, column %s",
                           self->table.hdu, row + 1, column->name.text);
}

static int take_term(const aom_sky_terms *self, const workspace *space, size_t at,
                     owned_term *taken, aom_error *error)
{
    const char *name = space->names[at].text;
    taken->owner = self->count > 0 ? bsearch(name, self->shapelets, self->count,
                                             sizeof *self->shapelets, has_name)
                                   : NULL;
    if (!taken->owner) {
        aom_error_set(error, EINVAL, "no shapelet is named \"%s\"; add it, or drop its terms",
                      name);
        return blame(self, taken->row, &self->name, error);
    }
    for (int i = 0; i < 2; i++) {
        double order = space->numbers[i][at];
        if (order >= 0 && order <= AOM_MAX_SHAPELET_ORDER && order == floor(order))
            continue;
        aom_error_set(error, EINVAL, "%g is no order; those are whole numbers from 0 to %d", order,
                      AOM_MAX_SHAPELET_ORDER);
        return blame(self, taken->row, &self->numbers[i], error);
    }
    taken->term = (aom_shapelet_term){(int)space->numbers[0][at], (int)space->numbers[1][at],
                                      space->numbers[2][at]};
    if (isfinite(taken->term.coefficient))
        return 0;
    aom_error_set(error, EINVAL, "is empty or not finite");
    return blame(self, taken->row, &self->numbers[2], error);
}

static int load_batch(const aom_sky_terms *self, size_t first, size_t count, workspace *space,
                      aom_error *error)
{
    int code = 0;
    for (size_t done = 0; done < count && code == 0; done += BLOCK) {
        size_t rows = aom_min_size(BLOCK, count - done), start = first + done;
        code = aom_column_texts(&self->table, &self->name, start, rows, space->names, error);
        for (int i = 0; i < 3 && code == 0; i++)
            code = aom_column_numbers(&self->table, &self->numbers[i], start, rows,
                                      space->numbers[i], error);
        for (size_t i = 0; i < rows && code == 0; i++) {
            space->owned[done + i].row = start + i;
            code = take_term(self, space, i, &space->owned[done + i], error);
        }
    }
    return code;
}

static int by_owner(const void *first, const void *second)
{
    const owned_term *a = first, *b = second;
    if (a->owner != b->owner)
        return a->owner->row < b->owner->row ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static int hand_out(workspace *space, size_t count, aom_terms_visitor *visit, void *context,
                    aom_error *error)
{
    if (visit)
        qsort(space->owned, count, sizeof *space->owned, by_owner);
    int code = 0;
    for (size_t next = 0; next < count && code == 0;) {
        aom_named_shapelet *owner = space->owned[next].owner;
        size_t length = 0;
        while (next < count && space->owned[next].owner == owner)
            space->terms[length++] = space->owned[next++].term;
        if (visit)
            code = visit(context, owner->row, space->terms, length, owner->met, error);
        owner->met = true;
    }
    return code;
}

int aom_sky_terms_read(aom_sky_terms *self, aom_terms_visitor *visit, void *context,
                       aom_error *error)
{
    workspace *space = malloc(sizeof *space);
    if (!space)
        return aom_fail_memory(error);
    for (size_t i = 0; i < self->count; i++)
        self->shapelets[i].met = false;
    int code = 0;
    for (size_t first = 0; first < self->table.rows && code == 0; first += BATCH) {
        size_t count = aom_min_size(BATCH, self->table.rows - first);
        code = load_batch(self, first, count, space, error);
        if (code == 0)
            code = hand_out(space, count, visit, context, error);
    }
    free(space);
    for (size_t i = 0; i < self->count && code == 0; i++)
        if (!self->shapelets[i].met)
            code = aom_fail(error, EINVAL,
                            "row %zu, column NAME: the shapelet \"%s\" has no terms in HDU %d",
                            self->shapelets[i].row + 1, self->shapelets[i].name, self->table.hdu);
    return code;
}

/* A sky that stays in its FITS file. Each reading gives the points and Gaussians, and then the
 * shapelets. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "fringe/files/sky.h"
#include "fringe/files/sky_columns.h"
#include "fringe/files/sky_terms.h"

typedef struct table_sky {
    aom_sky base;
    char path[PATH_MAX];
    aom_array_file file;
    aom_sky_columns columns;
    aom_sky_terms terms;
    aom_sky_chunk *chunk; /* NULL in the first pass, which checks and counts */
    bool interrupted;     /* by the chunk's visitor, whose error is not about the file */
} table_sky;

static int pass_on(table_sky *self, const aom_component *component, aom_error *error)
{
    int code = aom_sky_chunk_add(self->chunk, component, error);
    self->interrupted = code != 0;
    return code;
}

static int take_row(table_sky *self, size_t row, aom_error *error)
{
    aom_component component;
    int code = aom_sky_row_take(&self->columns, row, &component, error);
    if (code != 0)
        return code;
    bool shapelet = component.shape == AOM_SHAPELET;
    if (self->chunk)
        return shapelet ? 0 : pass_on(self, &component, error);
    aom_sky_count(&self->base, &component);
    return shapelet
               ? aom_sky_terms_expect(&self->terms, self->columns.texts[AOM_SKY_NAME][row].text,
                                      self->columns.first + row, error)
               : 0;
}

static int take_rows(table_sky *self, aom_error *error)
{
    size_t total = self->columns.table.rows;
    int code = 0;
    for (size_t first = 0; first < total && code == 0; first += AOM_SKY_BLOCK) {
        size_t rows = aom_min_size(AOM_SKY_BLOCK, total - first);
        code = aom_sky_columns_load(&self->columns, first, rows, error);
        for (size_t row = 0; row < rows && code == 0; row++)
            code = take_row(self, row, error);
    }
    return code;
}

static int take_terms(void *context, size_t row, const aom_shapelet_term *terms, size_t count,
                      bool continued, aom_error *error)
{
    table_sky *self = context;
    aom_component component;
    int code = aom_sky_columns_load(&self->columns, row, 1, error);
    if (code == 0)
        code = aom_sky_row_take(&self->columns, 0, &component, error);
    if (code != 0)
        return code;
    component.terms = terms;
    component.term_count = count;
    component.continued = continued;
    return pass_on(self, &component, error);
}

/* A change of the file explains a failure better than that failure's own message does. */
static int conclude(table_sky *self, int code, aom_error *error)
{
    if (self->interrupted)
        return code;
    int changed = aom_source_check_unchanged(&self->file.source, error);
    return changed || code ? aom_fail_within(error, changed ? changed : code, "%s", self->path) : 0;
}

static int pour(aom_sky *sky, aom_sky_chunk *chunk, aom_error *error)
{
    table_sky *self = (table_sky *)sky;
    self->chunk = chunk;
    self->interrupted = false;
    int code = take_rows(self, error);
    if (code == 0 && self->terms.count > 0)
        code = aom_sky_terms_read(&self->terms, take_terms, self, error);
    return conclude(self, code, error);
}

static void close_table(aom_sky *sky)
{
    table_sky *self = (table_sky *)sky;
    aom_sky_terms_free(&self->terms);
    aom_sky_columns_free(&self->columns);
    aom_array_file_close(&self->file);
}

static int survey(table_sky *self, aom_error *error)
{
    const aom_array_file *file = &self->file;
    int hdu = file->count > 1 && strcasecmp(file->images[1].name, "SHAPELET") == 0 ? 2 : 1;
    if ((size_t)hdu >= file->count)
        return aom_fail(error, EINVAL,
                        "has no table of components, which a sky needs as its first extension");
    if (strncasecmp(file->images[hdu].name, "AIPS ", 5) == 0)
        return aom_fail(error, EINVAL, "is UVFITS, and not a sky table");
    int code = aom_sky_columns_find(&self->columns, file, hdu, error);
    if (code == 0 && self->columns.table.rows == 0)
        code = aom_fail(error, EINVAL, "the table of components has no rows");
    if (code == 0)
        code = take_rows(self, error);
    if (code == 0)
        code = aom_sky_terms_find(&self->terms, file, hdu, error);
    if (code == 0)
        code = aom_sky_terms_read(&self->terms, NULL, NULL, error);
    self->base.info.terms = self->terms.table.rows;
    aom_sky_conclude(&self->base);
    return code;
}

int aom_sky_open(const char *path, aom_sky **sky, aom_error *error)
{
    *sky = NULL;
    table_sky *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->base.pour = pour;
    self->base.close = close_table;
    snprintf(self->path, sizeof self->path, "%s", path);
    int code = aom_tables_open(path, &self->file, error);
    code = code != 0 ? aom_fail_within(error, code, "%s", path)
                     : conclude(self, survey(self, error), error);
    if (code != 0)
        aom_sky_close(&self->base);
    else
        *sky = &self->base;
    return code;
}

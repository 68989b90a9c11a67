/* A sky table's shapelet terms, joined to their shapelets by name. Only the names stay in memory.
 */
#ifndef AOM_FRINGE_FILES_SKY_TERMS_H
#define AOM_FRINGE_FILES_SKY_TERMS_H

#include <aomatmul/sky.h>

#include "fringe/files/table.h"

typedef struct aom_named_shapelet {
    char *name;
    size_t row;
    bool met; /* in this pass through the terms */
} aom_named_shapelet;

/* Starts as zeros. */
typedef struct aom_sky_terms {
    aom_named_shapelet *shapelets;
    size_t count;
    aom_table table; /* without rows if the file has none */
    aom_column name, numbers[3];
} aom_sky_terms;

void aom_sky_terms_free(aom_sky_terms *self);
/* `row` is in the table of components. */
int aom_sky_terms_expect(aom_sky_terms *self, const char *name, size_t row, aom_error *error);
/* Once all are expected: finds the table, if there is one beside that of the components. */
int aom_sky_terms_find(aom_sky_terms *self, const aom_array_file *file, int components,
                       aom_error *error);

/* Some terms of the shapelet in that row. `continued` unless they are its first. */
typedef int aom_terms_visitor(void *context, size_t row, const aom_shapelet_term *terms,
                              size_t count, bool continued, aom_error *error);
/* Checks each term, and that each shapelet has one. `visit` may be NULL. */
int aom_sky_terms_read(aom_sky_terms *self, aom_terms_visitor *visit, void *context,
                       aom_error *error);

#endif

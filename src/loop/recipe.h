/* What a loop's parameters are made from: its settings and its arrays. To change anything, a copy
 * is edited, resolved, prepared and handed over; a step that fails leaves the original in use. */
#ifndef AOM_LOOP_RECIPE_H
#define AOM_LOOP_RECIPE_H

#include <stdint.h>

#include "loop/source.h"

/* What the streams demand. A side that is not known has no axes. */
typedef struct aom_sides {
    aom_side inputs, outputs;
} aom_sides;

typedef struct aom_recipe {
    aom_loop_settings settings;
    aom_source *source[AOM_ARRAY_KEYS]; /* NULL: there is none, or its file has not been read */
    aom_reading reading;                /* of the matrix; until resolved, only the orientation */
    uint64_t generation;                /* of the matrix */
} aom_recipe;

/* Both return NULL if there is no memory. */
aom_recipe *aom_recipe_create(const aom_loop_settings *settings);
aom_recipe *aom_recipe_copy(const aom_recipe *recipe);
void aom_recipe_destroy(aom_recipe *recipe);

/* Takes over the source. AOM_ORIENTATION_AUTO means the loop's setting. */
void aom_recipe_put(aom_recipe *recipe, aom_array_key key, aom_source *source,
                    aom_orientation orientation);

/* Finds the only way to read the matrix that fits the sides and the other arrays, and reads the
 * files that have not been read. EAGAIN: the arrays are sound, but there are several ways until
 * more of the sides is known. */
int aom_recipe_resolve(aom_recipe *recipe, const aom_sides *sides, aom_error *error);
/* Whether a resolved recipe fits these sides too. */
int aom_recipe_fits(const aom_recipe *recipe, const aom_sides *sides, aom_error *error);
/* The elements of the matrix or, before that is decided, of the largest that it could be. */
int aom_recipe_size(const aom_recipe *recipe, size_t *elements, aom_error *error);
/* Says how each file was read. */
void aom_recipe_log(const aom_recipe *recipe);

#endif

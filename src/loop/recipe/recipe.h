/* What a loop's parameters are made from: its settings and its arrays. To change anything, a copy
 * is edited, resolved, prepared and handed over; a step that fails leaves the original in use. */
#ifndef AOM_LOOP_RECIPE_RECIPE_H
#define AOM_LOOP_RECIPE_RECIPE_H

#include "array/fit.h"
#include "loop/keys.h"
#include "loop/recipe/ingredient.h"

/* What the streams demand. A side that is not known has no axes. */
typedef struct aom_sides {
    aom_side inputs, outputs;
} aom_sides;

bool aom_sides_equal(const aom_sides *a, const aom_sides *b);

typedef struct aom_recipe {
    aom_loop_settings settings;
    aom_ingredient *ingredient[AOM_ARRAY_KEYS]; /* NULL: no array, or one that has not been read */
    aom_reading reading[AOM_MATRIX_KEYS];       /* until resolved, only the orientations */
    uint64_t generation;                        /* of the matrix */
    uint64_t overridden; /* an aom_option_bit for each key that is not the configuration's */
} aom_recipe;

/* Both return NULL if there is no memory. */
aom_recipe *aom_recipe_create(const aom_loop_settings *settings);
aom_recipe *aom_recipe_copy(const aom_recipe *recipe);
void aom_recipe_destroy(aom_recipe *recipe);

static inline bool aom_recipe_has(const aom_recipe *recipe, aom_array_key key)
{
    return aom_settings_has(&recipe->settings, key);
}

/* Of a resolved recipe; otherwise there are no axes. */
const aom_shape *aom_recipe_shape(const aom_recipe *recipe, aom_space space);
size_t aom_recipe_length(const aom_recipe *recipe, aom_space space);
/* An element of a resolved recipe's vector, or `fallback` if it has no such vector. */
double aom_recipe_value(const aom_recipe *recipe, aom_array_key key, size_t index, double fallback);

/* Editing. */

/* Overrides a live key, or with JSON's null a whole group. A path is refused. */
int aom_recipe_set(aom_recipe *recipe, const char *key, const json_t *value, aom_error *error);
/* Overrides an array, and takes the ingredient over. AOM_ORIENTATION_AUTO means the setting. */
void aom_recipe_put(aom_recipe *recipe, aom_array_key key, aom_ingredient *ingredient,
                    aom_orientation orientation);
/* Gives a key its configured value, and ends its override. A file will be read again. */
void aom_recipe_revert(aom_recipe *recipe, const aom_option *option,
                       const aom_loop_settings *configured);
/* The array's file or stream will be read again. */
void aom_recipe_forget(aom_recipe *recipe, aom_array_key key);

/* Resolving. */

/* Reads the files and streams that have not been read, finds the only way to read the matrices
 * that fits the sides and the other arrays, and checks the values. EAGAIN: no file is at fault,
 * but more of the sides must be known first, or a followed stream is absent or wrong. */
int aom_recipe_resolve(aom_recipe *recipe, const aom_sides *sides, const char *directory,
                       aom_error *error);
/* Whether a resolved recipe fits these sides too. */
int aom_recipe_fits(const aom_recipe *recipe, const aom_sides *sides, aom_error *error);
/* The elements of the matrix or, before that is decided, of the largest that it could be; 0 for
 * a stream that is absent. */
int aom_recipe_size(const aom_recipe *recipe, const char *directory, size_t *elements,
                    aom_error *error);
/* Whether the vectors' values make sense; the shapes fit already. */
int aom_recipe_check_values(const aom_recipe *recipe, aom_error *error);
/* Puts the key, and where its value came from, before the error's message. Gives EAGAIN if and
 * only if that was a stream. */
int aom_recipe_blame(const aom_recipe *recipe, aom_array_key key, aom_error *error);

/* Describing. */

bool aom_recipe_same(const aom_recipe *a, const aom_recipe *b, const aom_option *option);
/* One key's value; an array's is its shape and CRC, or the stream that it follows. */
json_t *aom_recipe_describe(const aom_recipe *recipe, const aom_option *option);
/* Each key that differs, with its value in `after`. */
json_t *aom_recipe_differences(const aom_recipe *before, const aom_recipe *after);
/* Of all arrays and live numbers, as eight hexadecimal digits. */
json_t *aom_recipe_checksum(const aom_recipe *recipe);
/* Says how each file was read, unless `before`, which may be NULL, has the same array. */
void aom_recipe_log(const aom_recipe *recipe, const aom_recipe *before);

#endif

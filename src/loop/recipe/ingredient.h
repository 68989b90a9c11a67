/* One of a loop's arrays, checked and never changed again, so that recipes can share it. */
#ifndef AOM_LOOP_RECIPE_INGREDIENT_H
#define AOM_LOOP_RECIPE_INGREDIENT_H

#include <stdatomic.h>
#include <stdint.h>

#include <aomatmul/stream.h>

#include "loop/roles.h"

/* Tells one write to a stream from any other. */
typedef struct aom_stamp {
    uint64_t inode, count;
    int64_t created;
} aom_stamp;

typedef struct aom_ingredient {
    atomic_int holders;
    aom_array array; /* finite; float32 for a matrix, float64 within float32's range for a vector */
    uint32_t crc;    /* of the elements */
    int hdu;         /* -1 unless it was read from FITS */
    aom_stamp stamp; /* if it was read from a stream */

    /* These change, under the loop's lock for changes. */
    int stash;       /* a file that has the elements while array.data is NULL, or -1 */
    uint64_t stored; /* the serial number in the name of its file in the stored state, or 0 */
} aom_ingredient;

static inline aom_type aom_key_type(aom_array_key key)
{
    return aom_key_is_matrix(key) ? AOM_FLOAT32 : AOM_FLOAT64;
}

/* Takes over an array that has the key's type and is known to be finite, even if it fails. */
int aom_ingredient_adopt(aom_array *array, int hdu, aom_ingredient **ingredient, aom_error *error);
/* Copies an array of any real type. */
int aom_ingredient_copy(aom_array_key key, const aom_array *array, aom_ingredient **ingredient,
                        aom_error *error);
/* The same from a stream. */
int aom_ingredient_follow(aom_array_key key, const char *directory, const char *name,
                          aom_ingredient **ingredient, aom_error *error);
aom_stamp aom_stamp_of(const aom_stream *stream);
bool aom_stamp_equal(const aom_stamp *a, const aom_stamp *b);
/* One that is stashed equals nothing. */
bool aom_ingredient_equal(const aom_ingredient *a, const aom_ingredient *b);

/* Moves a large array to a nameless file, if one can be written. `folder` may be NULL. */
void aom_ingredient_stash(aom_ingredient *ingredient, const char *folder);
/* Brings it back, if it is away. */
int aom_ingredient_fetch(aom_ingredient *ingredient, aom_error *error);

/* Both accept NULL. */
aom_ingredient *aom_ingredient_hold(aom_ingredient *ingredient);
void aom_ingredient_drop(aom_ingredient *ingredient);

#endif

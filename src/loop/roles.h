/* The arrays of a loop, and what each spans. */
#ifndef AOM_LOOP_ROLES_H
#define AOM_LOOP_ROLES_H

#include <stdbool.h>

/* Without a projection, the modes are the outputs. */
typedef enum aom_space {
    AOM_INPUTS,
    AOM_MODES,
    AOM_OUTPUTS,
    AOM_SPACES,
} aom_space;

typedef enum aom_array_key {
    AOM_KEY_MATRIX,
    AOM_KEY_PROJECTION,
    AOM_KEY_RESPONSE,
    AOM_KEY_REFERENCE,
    AOM_KEY_DARK,
    AOM_KEY_FLAT,
    AOM_KEY_MASK,
    AOM_KEY_GAIN,
    AOM_KEY_MULT,
    AOM_KEY_LIMIT,
    AOM_KEY_OFFSET,
    AOM_KEY_MIN,
    AOM_KEY_MAX,
    AOM_KEY_STEP,
    AOM_ARRAY_KEYS,
    AOM_MATRIX_KEYS = AOM_KEY_REFERENCE, /* the matrices come first */
} aom_array_key;

typedef struct aom_array_role {
    const char *key;
    aom_space over;          /* a vector's elements, or a matrix's inputs */
    aom_space onto;          /* a matrix's outputs */
    const char *orientation; /* a matrix's key for it */
} aom_array_role;

extern const aom_array_role aom_array_roles[AOM_ARRAY_KEYS];

/* -1 if that is not the key of an array. */
int aom_array_key_find(const char *key);

static inline bool aom_key_is_matrix(int key)
{
    return key < AOM_MATRIX_KEYS;
}

#endif

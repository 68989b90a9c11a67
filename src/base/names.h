/* An enumeration's words: an array indexed by its values, with NULL after the last. */
#ifndef AOM_BASE_NAMES_H
#define AOM_BASE_NAMES_H

#include "base/error.h"

/* The error lists the choices. */
int aom_name_find(const char *const *names, const char *name, int *value, aom_error *error);

#endif

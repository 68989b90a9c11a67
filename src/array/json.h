/* Shapes and types as JSON. */
#ifndef AOM_ARRAY_JSON_H
#define AOM_ARRAY_JSON_H

#include <aomatmul/array.h>

#include "base/json.h"

/* A list of lengths in NumPy's order. */
json_t *aom_shape_to_json(const aom_shape *shape);
int aom_shape_from_json(const json_t *list, aom_shape *shape, aom_error *error);
/* A real type, by NumPy's name. */
int aom_type_from_name(const char *name, aom_type *type, aom_error *error);

#endif

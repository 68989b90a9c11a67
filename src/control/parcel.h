/* An array on its way through the socket: a sealed memfd with its elements, and JSON that says
 * what they are. The seals mean that what the daemon has checked cannot change under it. */
#ifndef AOM_CONTROL_PARCEL_H
#define AOM_CONTROL_PARCEL_H

#include <aomatmul/array.h>

#include "base/json.h"

/* Adds "type" and "shape" to `label`. */
int aom_parcel_pack(const aom_array *array, json_t *label, int *descriptor, aom_error *error);
/* The array is a read-only mapping, for aom_parcel_close and not for aom_array_free. */
int aom_parcel_open(const json_t *label, int descriptor, aom_array *array, aom_error *error);
/* Accepts an all-zero array. */
void aom_parcel_close(aom_array *array);

#endif

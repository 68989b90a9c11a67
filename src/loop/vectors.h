/* The arithmetic on either side of the multiplication. Each is false if it gave NaN or infinity. */
#ifndef AOM_LOOP_VECTORS_H
#define AOM_LOOP_VECTORS_H

#include "loop/parameters.h"

/* x = pixels - reference, rounded to float32 only once the difference is taken. */
bool aom_subtract_reference(const aom_parameters *set, const void *pixels, aom_type type, float *x);
/* command = alpha * command + offset. */
bool aom_finish_command(const aom_parameters *set, float *command);

#endif

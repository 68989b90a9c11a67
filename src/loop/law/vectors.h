/* The control law's arithmetic, element by element. Those that return a bool are false if they gave
 * NaN or infinity. All are fit for a frame's path. */
#ifndef AOM_LOOP_LAW_VECTORS_H
#define AOM_LOOP_LAW_VECTORS_H

#include "loop/law/parameters.h"

/* y = alpha * norm * y. */
bool aom_scale_modes(const aom_parameters *set, float *y);
/* The state's `next`, from its `c` and y; `rounded` gets the same in float32. */
bool aom_filter_modes(const aom_parameters *set, const float *y, float *rounded);
/* c += more, for as many as there are modes. */
void aom_add_to_state(const aom_parameters *set, const float *more);
/* command = values + bias, which may be NULL. */
bool aom_add_bias(float *command, const float *values, const double *bias, size_t count);
/* Clips the command, and sets excess = clipped - unclipped. Returns how many that is not 0 for. */
size_t aom_clip(const aom_parameters *set, const float *last, float *command, float *excess);
/* The sum of the actuators' distances from the offset. */
double aom_stroke(const aom_parameters *set, const float *command);
void aom_subtract_floats(float *values, const float *less, size_t count);
double aom_root_mean_square(const float *values, size_t count);

#endif

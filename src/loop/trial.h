/* Timing a block of made-up weights on one device. */
#ifndef AOM_LOOP_TRIAL_H
#define AOM_LOOP_TRIAL_H

#include <stdint.h>

#include "loop/settings.h"

/* The median nanoseconds, from host memory to host memory, for a block of about that many elements
 * with the loop's engine and precision. It works the device for some tens of milliseconds, so it
 * belongs before any loop runs. */
int aom_trial_time(aom_devices *devices, const aom_loop_settings *settings, const char *device,
                   size_t elements, int64_t *time, aom_error *error);

#endif

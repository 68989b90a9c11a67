/* What this host has. */
#ifndef RIG_HARDWARE_H
#define RIG_HARDWARE_H

#include <stdbool.h>

#include "base/error.h"

typedef struct rig_name {
    char text[128];
} rig_name;

/* Whether this build can use a GPU here. If not, `why` (which may be NULL) tells the reason. */
bool rig_has_gpu(aom_error *why);
/* The model of a GPU, or of the processor for AOM_HOST. */
rig_name rig_device_model(int device);
/* The percentage of the last moments in which a kernel ran; NaN if the driver does not say. */
double rig_gpu_load(int device);
/* The megabytes that all processes use on it; likewise. */
double rig_gpu_memory(int device);

#endif

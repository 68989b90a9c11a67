/* A calibration's vectors on a GPU, for a kernel that reads frames in place. */
#ifndef AOM_LOOP_LAW_GPU_CALIBRATION_H
#define AOM_LOOP_LAW_GPU_CALIBRATION_H

#include "engine/raw.h"
#include "loop/law/calibration.h"

/* All zeros is none. */
typedef struct aom_gpu_calibration {
    aom_devices *devices;
    int gpu;
    aom_raw vectors; /* its other fields are 0 */
} aom_gpu_calibration;

/* None if the card has no room; the host can always calibrate. */
aom_gpu_calibration aom_gpu_calibration_of(const aom_calibration *calibration, aom_devices *devices,
                                           int gpu);
void aom_gpu_calibration_clear(aom_gpu_calibration *copy);
/* For pixels of that type, with a scale of 1. Fit for a frame's path. */
aom_raw aom_gpu_calibration_for(const aom_gpu_calibration *copy, const aom_calibration *calibration,
                                aom_type type);
/* What a GPU that reads these float32 or uint16 pixels will find. Fit for a frame's path. */
uint32_t aom_digest(const void *pixels, aom_type type, size_t count);

#endif

/* What the driver tells of a GPU without opening it. */
#ifndef AOM_ENGINE_GPU_IDENTITY_H
#define AOM_ENGINE_GPU_IDENTITY_H

#include <stdbool.h>

typedef struct aom_gpu_identity {
    char model[128];
    char bus_id[32]; /* "0000:3B:00.0" */
} aom_gpu_identity;

/* Of cuda:`device`. False if there is no such card, or no driver. The driver starts threads. */
bool aom_gpu_identify(int device, aom_gpu_identity *identity);

#endif

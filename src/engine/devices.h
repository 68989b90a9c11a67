/* The seam between the library and its CUDA module. */
#ifndef AOM_ENGINE_DEVICES_H
#define AOM_ENGINE_DEVICES_H

#include "engine/engine.h"
#include "engine/window.h"

#define AOM_MAX_GPUS 64

/* One GPU, shared by every engine on it. */
typedef struct aom_card aom_card;

/* The module's only export, under the name AOM_CUDA_SYMBOL. */
typedef struct aom_cuda_module {
    const char *version;
    int (*count)(int *gpus, aom_error *);
    int (*open)(int device, aom_card **, aom_error *);
    void (*close)(aom_card *);
    int (*create_engine)(aom_card *, const aom_engine_config *, aom_engine **, aom_error *);
    int (*open_window)(aom_card *, const aom_window_spec *, aom_window **, aom_error *);
    int (*deposit)(aom_card *, const void *data, size_t bytes, const void **address, aom_error *);
    void (*withdraw)(aom_card *, void *address);
} aom_cuda_module;

#define AOM_CUDA_SYMBOL "aom_cuda"

/* The other ranks, if any. They are attached before any engine is made, and outlive `devices`. */
typedef struct aom_cluster aom_cluster;
void aom_devices_attach(aom_devices *devices, aom_cluster *cluster);
aom_cluster *aom_devices_cluster(const aom_devices *devices);

int aom_devices_create_engine(aom_devices *devices, const aom_engine_config *config,
                              aom_engine **engine, aom_error *error);

#endif

/* Loads the CUDA module when a GPU is first asked for, and keeps one object for each card. */
#include "engine/devices.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/version.h>

struct aom_devices {
    pthread_mutex_t lock;
    bool probed;
    int gpus;
    aom_error why_none;
    const aom_cuda_module *cuda;
    aom_card *cards[AOM_MAX_GPUS];
};

int aom_devices_create(aom_devices **devices, aom_error *error)
{
    *devices = calloc(1, sizeof **devices);
    if (!*devices)
        return aom_fail_memory(error);
    pthread_mutex_init(&(*devices)->lock, NULL);
    return 0;
}

void aom_devices_destroy(aom_devices *devices)
{
    if (!devices)
        return;
    for (int i = 0; i < devices->gpus; i++)
        if (devices->cards[i])
            devices->cuda->close(devices->cards[i]);
    pthread_mutex_destroy(&devices->lock);
    free(devices);
}

/* Neither library is ever unloaded: the driver keeps threads of its own. */
static int load_module(aom_devices *devices, aom_error *error)
{
    /* Asked first, because the module brings half a gigabyte of cuBLAS with it. */
    if (!dlopen("libcuda.so.1", RTLD_LAZY))
        return aom_fail(error, ENODEV, "this host has no NVIDIA driver (libcuda.so.1)");
    void *module = dlopen("libaomatmul-cuda.so", RTLD_NOW);
    if (!module)
        return aom_fail(error, ENODEV,
                        "the CUDA module, which is built only where nvcc is installed, "
                        "cannot be loaded: %s",
                        dlerror());
    devices->cuda = dlsym(module, AOM_CUDA_SYMBOL);
    if (!devices->cuda || strcmp(devices->cuda->version, AOM_VERSION) != 0)
        return aom_fail(error, ENODEV, "libaomatmul-cuda.so is not from version " AOM_VERSION);
    return 0;
}

int aom_devices_gpu_count(aom_devices *devices, aom_error *why)
{
    pthread_mutex_lock(&devices->lock);
    int gpus = 0;
    if (!devices->probed && load_module(devices, &devices->why_none) == 0 &&
        devices->cuda->count(&gpus, &devices->why_none) == 0)
        devices->gpus = gpus < AOM_MAX_GPUS ? gpus : AOM_MAX_GPUS;
    devices->probed = true;
    pthread_mutex_unlock(&devices->lock);
    if (devices->gpus == 0 && why)
        *why = devices->why_none;
    return devices->gpus;
}

int aom_devices_create_engine(aom_devices *devices, const aom_engine_config *config,
                              aom_engine **engine, aom_error *error)
{
    int device = config->device, gpus = aom_devices_gpu_count(devices, error);
    if (gpus == 0)
        return aom_fail_within(error, ENODEV, "cuda:%d", device);
    if (device >= gpus)
        return aom_fail(error, ENODEV, "cuda:%d: this host's last GPU is cuda:%d", device,
                        gpus - 1);

    pthread_mutex_lock(&devices->lock);
    int code = 0;
    if (!devices->cards[device])
        code = devices->cuda->open(device, &devices->cards[device], error);
    if (code == 0)
        code = devices->cuda->create_engine(devices->cards[device], config, engine, error);
    pthread_mutex_unlock(&devices->lock);
    return code != 0 ? aom_fail_within(error, code, "cuda:%d", device) : 0;
}

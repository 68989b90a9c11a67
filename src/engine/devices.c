/* Loads the CUDA module when a GPU is first asked for, and keeps one object for each card. */
#include "engine/devices.h"

#include <pthread.h>
#include <stdlib.h>

#include "engine/module.h"

struct aom_devices {
    pthread_mutex_t lock;
    bool probed;
    int gpus;
    aom_error why_none;
    const aom_cuda_module *cuda;
    aom_card *cards[AOM_MAX_GPUS];
    aom_cluster *cluster;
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

void aom_devices_attach(aom_devices *devices, aom_cluster *cluster)
{
    devices->cluster = cluster;
}

aom_cluster *aom_devices_cluster(const aom_devices *devices)
{
    return devices->cluster;
}

static int load_module(aom_devices *devices, aom_error *error)
{
    void *module = NULL;
    const void *table = NULL;
    int code = aom_module_load("libaomatmul-cuda.so", AOM_CUDA_SYMBOL, &module, &table, error);
    devices->cuda = table;
    return code;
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

static int open_card(aom_devices *devices, int device, aom_error *error)
{
    int gpus = aom_devices_gpu_count(devices, error);
    if (gpus == 0)
        return ENODEV;
    if (device >= gpus)
        return aom_fail(error, ENODEV, "this host's last GPU is cuda:%d", gpus - 1);
    pthread_mutex_lock(&devices->lock);
    int code =
        devices->cards[device] ? 0 : devices->cuda->open(device, &devices->cards[device], error);
    pthread_mutex_unlock(&devices->lock);
    return code;
}

static int name_card(int code, int device, aom_error *error)
{
    return code != 0 ? aom_fail_within(error, code, "cuda:%d", device) : 0;
}

int aom_devices_create_engine(aom_devices *devices, const aom_engine_config *config,
                              aom_engine **engine, aom_error *error)
{
    int device = config->device, code = open_card(devices, device, error);
    pthread_mutex_lock(&devices->lock);
    if (code == 0)
        code = devices->cuda->create_engine(devices->cards[device], config, engine, error);
    pthread_mutex_unlock(&devices->lock);
    return name_card(code, device, error);
}

int aom_window_open(aom_devices *devices, const aom_window_spec *spec, aom_window **window,
                    aom_error *error)
{
    int code = open_card(devices, spec->gpu, error);
    if (code == 0)
        code = devices->cuda->open_window(devices->cards[spec->gpu], spec, window, error);
    return name_card(code, spec->gpu, error);
}

int aom_devices_deposit(aom_devices *devices, int gpu, const void *data, size_t bytes,
                        const void **address, aom_error *error)
{
    int code = open_card(devices, gpu, error);
    if (code == 0)
        code = devices->cuda->deposit(devices->cards[gpu], data, bytes, address, error);
    return name_card(code, gpu, error);
}

void aom_devices_withdraw(aom_devices *devices, int gpu, const void *address)
{
    if (address)
        devices->cuda->withdraw(devices->cards[gpu], (void *)address);
}

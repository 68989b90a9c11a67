#include "engine/gpu_identity.h"

#include <dlfcn.h>

bool aom_gpu_identify(int device, aom_gpu_identity *identity)
{
    *identity = (aom_gpu_identity){0};
    /* Never unloaded, because of its threads. */
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return false;
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*find)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*locate)(char *, int, int) = dlsym(driver, "cuDeviceGetPCIBusId");
    int card = 0;
    return start && find && name && locate && start(0) == 0 && find(&card, device) == 0 &&
           name(identity->model, (int)sizeof identity->model - 1, card) == 0 &&
           locate(identity->bus_id, (int)sizeof identity->bus_id - 1, card) == 0;
}

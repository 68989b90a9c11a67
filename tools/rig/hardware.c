#include "rig/hardware.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "engine/engine.h"
#include "engine/gpu_identity.h"
#include "rig/file.h"

bool rig_has_gpu(aom_error *why)
{
    aom_devices *devices = NULL;
    bool found = aom_devices_create(&devices, why) == 0 && aom_devices_gpu_count(devices, why) > 0;
    aom_devices_destroy(devices);
    return found;
}

static rig_name processor_model(void)
{
    rig_name name = {"unknown processor"};
    struct utsname system;
    if (uname(&system) == 0)
        snprintf(name.text, sizeof name.text, "%s processor", system.machine);
    char *info = rig_read_text("/proc/cpuinfo");
    const char *line = info ? strstr(info, "model name") : NULL;
    if (line)
        sscanf(line, "model name : %127[^\n]", name.text);
    free(info);
    return name;
}

static rig_name gpu_model(int device)
{
    rig_name name = {"unknown GPU"};
    aom_gpu_identity gpu;
    if (aom_gpu_identify(device, &gpu))
        snprintf(name.text, sizeof name.text, "%s", gpu.model);
    return name;
}

rig_name rig_device_model(int device)
{
    return device == AOM_HOST ? processor_model() : gpu_model(device);
}

/* NVML numbers cards in its own order, so the card is looked up by its place on the bus. */
static bool ask_manager(int device, const char *question, void *answer)
{
    aom_gpu_identity gpu;
    bool known = device != AOM_HOST && aom_gpu_identify(device, &gpu);
    void *manager = known ? dlopen("libnvidia-ml.so.1", RTLD_LAZY) : NULL;
    if (!manager)
        return false;
    int (*manage)(void) = dlsym(manager, "nvmlInit_v2");
    int (*find)(const char *, void **) = dlsym(manager, "nvmlDeviceGetHandleByPciBusId_v2");
    int (*ask)(void *, void *) = dlsym(manager, question);
    void *card = NULL;
    return manage && find && ask && manage() == 0 && find(gpu.bus_id, &card) == 0 &&
           ask(card, answer) == 0;
}

double rig_gpu_load(int device)
{
    unsigned percent[2]; /* kernels, memory */
    return ask_manager(device, "nvmlDeviceGetUtilizationRates", percent) ? (double)percent[0] : NAN;
}

double rig_gpu_memory(int device)
{
    unsigned long long bytes[3]; /* total, free, used */
    return ask_manager(device, "nvmlDeviceGetMemoryInfo", bytes) ? (double)bytes[2] / 1e6 : NAN;
}

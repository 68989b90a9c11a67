/* Which engine serves which device. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "engine/cpu/cpu.h"
#include "engine/devices.h"
#include "engine/engine.h"

const char *const aom_engine_names[] = {"auto", "simd", "blas", "resident", "cublas", "milk", NULL};
const char *const aom_axis_names[] = {"auto", "rows", "columns", NULL};
const char *const aom_isa_names[] = {"auto", "portable", "avx2", "avx512", NULL};
const char *const aom_precision_names[] = {"f32", "f16", NULL};

static bool parse_gpu(const char *name, int *device)
{
    if (strncmp(name, "cuda:", 5) != 0 || !isdigit((unsigned char)name[5]))
        return false;
    char *end = NULL;
    long number = strtol(name + 5, &end, 10);
    *device = (int)number;
    return *end == '\0' && number < AOM_MAX_GPUS;
}

int aom_device_parse(const char *name, aom_engine_kind kind, int *device, aom_error *error)
{
    *device = AOM_HOST;
    if (strcmp(name, "cpu") != 0 && !parse_gpu(name, device))
        return aom_fail(error, EINVAL, "\"%s\" is no device; write \"cpu\" or \"cuda:0\"", name);
    bool needs_gpu = aom_engine_needs_gpu(kind);
    if (kind != AOM_ENGINE_AUTO && needs_gpu != (*device != AOM_HOST))
        return aom_fail(error, EINVAL, "engine \"%s\" runs on %s, not on \"%s\"",
                        aom_engine_names[kind], needs_gpu ? "a GPU" : "the CPU", name);
    return 0;
}

int aom_engine_create(aom_devices *devices, const aom_engine_config *config, aom_engine **engine,
                      aom_error *error)
{
    if (config->device != AOM_HOST)
        return aom_devices_create_engine(devices, config, engine, error);
    if (config->kind == AOM_ENGINE_BLAS)
        return aom_blas_create(config->layout, engine, error);
    return aom_simd_create(config->isa, aom_simd_cache_bytes(), engine, error);
}

void aom_engine_tune_environment(void)
{
    aom_blas_tune_environment();
    /* Streams beyond this number share a queue, where one would wait behind a resident kernel. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
}

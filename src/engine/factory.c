/* Which engine serves which device. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "engine/cpu/cpu.h"
#include "engine/devices.h"
#include "engine/engine.h"
#include "engine/ranks.h"

const char *const aom_engine_names[] = {"auto", "simd", "blas", "resident", "cublas", "milk", NULL};
const char *const aom_axis_names[] = {"auto", "rows", "columns", NULL};
const char *const aom_isa_names[] = {"auto", "portable", "avx2", "avx512", "neon", NULL};
const char *const aom_precision_names[] = {"f32", "f16", NULL};

/* What follows `word` and a number under `limit`, or NULL. */
static const char *parse_numbered(const char *name, const char *word, int limit, int *number)
{
    size_t length = strlen(word);
    if (strncmp(name, word, length) != 0 || !isdigit((unsigned char)name[length]))
        return NULL;
    char *end = NULL;
    long value = strtol(name + length, &end, 10);
    if (value >= limit)
        return NULL;
    *number = (int)value;
    return end;
}

static bool parse_local(const char *name, int *device)
{
    *device = AOM_HOST;
    const char *end = parse_numbered(name, "cuda:", AOM_MAX_GPUS, device);
    return strcmp(name, "cpu") == 0 || (end && *end == '\0');
}

static int check_kind(const char *name, aom_engine_kind kind, int device, aom_error *error)
{
    bool needs_gpu = aom_engine_needs_gpu(kind);
    if (kind != AOM_ENGINE_AUTO && needs_gpu != (device != AOM_HOST))
        return aom_fail(error, EINVAL, "engine \"%s\" runs on %s, not on \"%s\"",
                        aom_engine_names[kind], needs_gpu ? "a GPU" : "the CPU", name);
    return 0;
}

int aom_device_parse(const char *name, aom_engine_kind kind, int *device, aom_error *error)
{
    if (!parse_local(name, device))
        return aom_fail(error, EINVAL, "\"%s\" is no device; write \"cpu\" or \"cuda:0\"", name);
    return check_kind(name, kind, *device, error);
}

int aom_device_locate(const char *name, aom_engine_kind kind, int *rank, int *device,
                      aom_error *error)
{
    *rank = 0;
    *device = AOM_HOST;
    if (strncmp(name, "rank", 4) != 0)
        return aom_device_parse(name, kind, device, error);
    const char *end = parse_numbered(name, "rank", AOM_MAX_RANKS, rank);
    if (!end || *end != ':' || !parse_local(end + 1, device))
        return aom_fail(error, EINVAL,
                        "\"%s\" is no device; write \"rank1:cpu\" or \"rank1:cuda:0\"", name);
    return check_kind(name, kind, *device, error);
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

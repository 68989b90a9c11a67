/* Making and unmaking a multiplier. */
#include <stdio.h>

#include "base/memory.h"
#include "base/node.h"
#include "multiplier/internal.h"

static void destroy_engines(aom_engine *const *engines, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        engines[i]->ops->destroy(engines[i]);
}

int aom_multiplier_adopt(const aom_multiplier_config *config, aom_engine *const *engines,
                         aom_multiplier **multiplier, aom_error *error)
{
    aom_multiplier *self = aom_pages_alloc(sizeof *self);
    if (!self) {
        destroy_engines(engines, 0, config->partitions);
        return aom_fail_memory(error);
    }
    self->split = config->split;
    pthread_mutex_init(&self->preparing, NULL);
    for (size_t i = 0; i < config->partitions; i++) {
        aom_partition *partition = &self->partition[self->partitions++];
        self->has_deadline |= engines[i]->ops->has_deadline;
        self->weight[i] = 1;
        self->node[i] = AOM_ANY_NODE;
        snprintf(partition->device, sizeof partition->device, "%s", config->devices[i]);
        int code = aom_partition_open(partition, engines[i], i > 0, config->block, error);
        if (code != 0) {
            destroy_engines(engines, i + 1, config->partitions);
            aom_multiplier_destroy(self);
            return code;
        }
    }
    *multiplier = self;
    return 0;
}

static int create_engine(const aom_multiplier_config *config, const char *name,
                         const aom_remote_terms *terms, aom_engine **engine, aom_error *error)
{
    aom_engine_config wanted = {config->engine, AOM_HOST, config->layout, config->isa};
    int rank = 0;
    int code = terms ? aom_device_locate(name, config->engine, &rank, &wanted.device, error)
                     : aom_device_parse(name, config->engine, &wanted.device, error);
    if (code != 0)
        return code;
    if (rank == 0)
        return aom_engine_create(config->shared, &wanted, engine, error);
    return aom_proxy_create(aom_devices_cluster(config->shared), rank, &wanted, terms, engine,
                            error);
}

static int assemble(const aom_multiplier_config *config, const aom_remote_terms *terms,
                    aom_multiplier **multiplier, aom_error *error)
{
    aom_engine *engines[AOM_MAX_PARTITIONS];
    for (size_t i = 0; i < config->partitions; i++) {
        int code =
            create_engine(config, config->devices[i], terms ? &terms[i] : NULL, &engines[i], error);
        if (code != 0) {
            destroy_engines(engines, 0, i);
            return code;
        }
    }
    return aom_multiplier_adopt(config, engines, multiplier, error);
}

static int check(const aom_multiplier_config *config, aom_error *error)
{
    if (config->partitions > AOM_MAX_PARTITIONS)
        return aom_fail(error, EINVAL, "%zu partitions are more than the limit of %d",
                        config->partitions, AOM_MAX_PARTITIONS);
    if (!config->devices)
        return aom_fail(error, EINVAL, "the partitions have no devices");
    for (size_t i = 0; i < config->partitions; i++)
        if (!config->devices[i])
            return aom_fail(error, EINVAL, "partition %zu has no device", i);
    if ((unsigned)config->engine > AOM_ENGINE_MILK || (unsigned)config->isa > AOM_ISA_NEON ||
        (unsigned)config->split > AOM_AXIS_COLUMNS || (unsigned)config->layout > AOM_AXIS_COLUMNS)
        return aom_fail(error, EINVAL, "the engine, split, layout or isa is out of range");
    return 0;
}

int aom_multiplier_create_across(const aom_multiplier_config *config, const aom_remote_terms *terms,
                                 aom_multiplier **multiplier, aom_error *error)
{
    static const char *const one_cpu[] = {"cpu"};
    aom_multiplier_config full = *config;
    if (full.partitions == 0) {
        full.devices = one_cpu;
        full.partitions = 1;
    }
    aom_devices *own = NULL;
    int code = check(&full, error);
    if (code == 0 && !full.shared) {
        code = aom_devices_create(&own, error);
        full.shared = own;
    }
    if (code == 0)
        code = assemble(&full, terms, multiplier, error);
    if (code == 0)
        (*multiplier)->own_devices = own;
    else
        aom_devices_destroy(own);
    return code;
}

int aom_multiplier_create(const aom_multiplier_config *config, aom_multiplier **multiplier,
                          aom_error *error)
{
    return aom_multiplier_create_across(config, NULL, multiplier, error);
}

void aom_multiplier_destroy(aom_multiplier *multiplier)
{
    if (!multiplier)
        return;
    for (size_t i = 0; i < multiplier->partitions; i++)
        aom_partition_close(&multiplier->partition[i]);
    aom_devices_destroy(multiplier->own_devices);
    pthread_mutex_destroy(&multiplier->preparing);
    aom_pages_free(multiplier);
}

int aom_multiplier_reader(const aom_multiplier *multiplier)
{
    int first = AOM_HOST;
    for (size_t i = 0; i < multiplier->partitions; i++) {
        int rank = 0, device = AOM_HOST;
        aom_device_locate(multiplier->partition[i].device, AOM_ENGINE_AUTO, &rank, &device, NULL);
        if (!multiplier->partition[i].engine->ops->take || (i > 0 && device != first))
            return AOM_HOST;
        first = device;
    }
    return first;
}

size_t aom_multiplier_partitions(const aom_multiplier *multiplier)
{
    return multiplier->partitions;
}

aom_partition_info aom_multiplier_describe(const aom_multiplier *multiplier,
                                           const aom_matrix *matrix, size_t partition)
{
    const aom_partition *it = &multiplier->partition[partition];
    aom_partition_info info = {
        it->device, aom_engine_names[it->engine->ops->kind], "", 0, 0, it->lates, it->behind};
    if (matrix && partition < matrix->shares) {
        const aom_prepared *block = matrix->share[partition].block;
        info.kernel = block->kernel;
        info.rows = block->rows;
        info.columns = block->columns;
    }
    return info;
}

void aom_multiplier_house(aom_multiplier *multiplier, size_t partition, int node)
{
    multiplier->node[partition] = node;
}

pthread_t aom_multiplier_thread(const aom_multiplier *multiplier, size_t partition)
{
    return multiplier->partition[partition].thread;
}

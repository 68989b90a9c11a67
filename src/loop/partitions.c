#include "loop/partitions.h"

#include "multiplier/stages.h"

#define TRIAL_DEADLINE (10 * AOM_SECOND)

int aom_settings_rank(const aom_loop_settings *settings, size_t partition)
{
    int rank = 0, device;
    if (partition < settings->devices.count)
        aom_device_locate(settings->devices.each[partition], AOM_ENGINE_AUTO, &rank, &device, NULL);
    return rank;
}

int aom_settings_rank_core(const aom_loop_settings *settings, size_t partition)
{
    if (settings->rank_cores.count == 0 || aom_settings_rank(settings, partition) == 0)
        return -1;
    size_t entry = 0;
    for (size_t i = 0; i < partition; i++)
        entry += aom_settings_rank(settings, i) > 0;
    return settings->rank_cores.each[entry];
}

size_t aom_settings_remote_partitions(const aom_loop_settings *settings)
{
    size_t count = 0;
    for (size_t i = 0; i < settings->devices.count; i++)
        count += aom_settings_rank(settings, i) > 0;
    return count;
}

static aom_multiplier_config config_for(aom_devices *shared, const aom_loop_settings *settings,
                                        const char *const *names, size_t count)
{
    return (aom_multiplier_config){.devices = names,
                                   .partitions = count,
                                   .engine = settings->engine,
                                   .split = settings->split,
                                   .layout = settings->layout,
                                   .isa = settings->isa,
                                   .shared = shared};
}

int aom_partitions_create(aom_devices *shared, const aom_loop_settings *settings,
                          const aom_words *devices, bool spin, aom_multiplier **multiplier,
                          aom_error *error)
{
    const char *names[AOM_MAX_PARTITIONS];
    aom_remote_terms terms[AOM_MAX_PARTITIONS];
    for (size_t i = 0; i < devices->count; i++) {
        names[i] = devices->each[i];
        terms[i] = (aom_remote_terms){.deadline = (int64_t)(settings->rank_deadline * AOM_SECOND),
                                      .core = aom_settings_rank_core(settings, i),
                                      .priority = settings->priority,
                                      .spin = spin};
    }
    aom_multiplier_config config = config_for(shared, settings, names, devices->count);
    config.block = !spin;
    return aom_multiplier_create_across(&config, terms, multiplier, error);
}

int aom_partitions_try(aom_devices *shared, const aom_loop_settings *settings, const char *device,
                       aom_multiplier **multiplier, aom_error *error)
{
    aom_multiplier_config config = config_for(shared, settings, &device, 1);
    aom_remote_terms terms = {.deadline = TRIAL_DEADLINE, .core = -1, .spin = true};
    return aom_multiplier_create_across(&config, &terms, multiplier, error);
}

/* Keys that are sound alone, and wrong together. */
#include <string.h>

#include "engine/engine.h"
#include "loop/keys.h"
#include "loop/partitions.h"

#define FAULT(key, ...) (aom_error_set(error, EINVAL, __VA_ARGS__), (key))

bool aom_is_sync_of(const char *stream, const char *loop)
{
    return strncmp(stream, loop, strlen(loop)) == 0 && strcmp(stream + strlen(loop), "_sync") == 0;
}

static const char *device_fault(const aom_loop_settings *settings, aom_error *error)
{
    for (size_t i = 0; i < settings->devices.count; i++) {
        int rank, device;
        if (aom_device_locate(settings->devices.each[i], settings->engine, &rank, &device, error) !=
            0)
            return "devices";
    }
    if (aom_engine_is_baseline(settings->engine) && settings->precision == AOM_PRECISION_F16)
        return FAULT("precision", "engine \"%s\" stores float32 only; \"f16\" needs \"%s\"",
                     aom_engine_names[settings->engine],
                     settings->engine == AOM_ENGINE_BLAS ? "simd" : "resident");
    if (settings->weights.count > 0 && settings->weights.count != settings->devices.count)
        return FAULT("weights", "`weights` needs one entry for each of `devices`: %zu, not %zu",
                     settings->devices.count, settings->weights.count);
    size_t partitions = aom_settings_partitions(settings);
    if (settings->cores.count > 0 && settings->cores.count != partitions)
        return FAULT("cores", "`cores` needs one entry for each partition: %zu, not %zu",
                     partitions, settings->cores.count);
    size_t remote = aom_settings_remote_partitions(settings);
    if (settings->rank_cores.count > 0 && settings->rank_cores.count != remote)
        return FAULT(
            "rank_cores",
            "`rank_cores` needs one entry for each partition on another rank: %zu, not %zu", remote,
            settings->rank_cores.count);
    return NULL;
}

static const char *stream_fault(const aom_loop_settings *settings, aom_error *error)
{
    if (settings->output_shape.count > 2)
        return FAULT("output_shape", "`output_shape` has one or two lengths, not %zu",
                     settings->output_shape.count);
    if (strcmp(settings->input, settings->output) == 0)
        return FAULT("output", "the output is the input, so the loop would answer itself");
    if (settings->progress[0] &&
        (settings->start != AOM_START_INPUT || settings->wait != AOM_WAIT_SPIN))
        return FAULT("progress",
                     "`progress` needs wait = \"spin\" and handshake.start = \"input\"");
    for (const aom_option *one = aom_loop_options + 1; one->key; one++) {
        const char *name = (const char *)settings + one->offset;
        if (one->kind != AOM_OPTION_NAME || !*name)
            continue;
        if (aom_is_sync_of(name, settings->name))
            return FAULT(one->key, "\"%s\" is the loop's own stream; rename the loop", name);
        for (const aom_option *other = aom_loop_options + 1; other < one; other++)
            if (other->kind == AOM_OPTION_NAME &&
                strcmp(name, (const char *)settings + other->offset) == 0)
                return FAULT(one->key, "`%s` and `%s` are both \"%s\"", other->key, one->key, name);
    }
    return NULL;
}

static const char *law_fault(const aom_loop_settings *settings, aom_error *error)
{
    bool filter = aom_settings_has(settings, AOM_KEY_GAIN);
    bool polc = aom_settings_has(settings, AOM_KEY_RESPONSE);
    for (int key = AOM_KEY_MULT; key <= AOM_KEY_LIMIT; key++)
        if (!filter && aom_settings_has(settings, key))
            return FAULT(aom_array_roles[key].key, "`%s` needs `filter.gain`",
                         aom_array_roles[key].key);
    if (polc && !filter)
        return FAULT("polc.response", "`polc` needs `filter`");
    if (polc && settings->delay == 0)
        return FAULT("polc.response", "`polc` needs its `delay`, which `measure-delay` finds");
    if (!polc && settings->delay != 0)
        return FAULT("polc.delay", "`polc.delay` needs `polc.response`");
    return NULL;
}

/* A trip that could never act would only give false comfort. */
static const char *trip_fault(const aom_loop_settings *settings, aom_error *error)
{
    if (settings->trip_clipped_time > 0 && settings->trip_clipped < 0)
        return FAULT("trip.clipped_time", "`trip.clipped_time` needs `trip.clipped`");
    if (settings->trip_clipped >= 0 && !aom_settings_has(settings, AOM_KEY_MIN) &&
        !aom_settings_has(settings, AOM_KEY_MAX) && !aom_settings_has(settings, AOM_KEY_STEP))
        return FAULT("trip.clipped", "`trip.clipped` needs `clip`");
    return NULL;
}

const char *aom_settings_fault(const aom_loop_settings *settings, aom_error *error)
{
    if (strcmp(settings->name, ".") == 0 || strcmp(settings->name, "..") == 0)
        return FAULT("name", "that is no name for its folder in `state_dir`");
    const char *key = device_fault(settings, error);
    if (!key)
        key = stream_fault(settings, error);
    if (!key)
        key = law_fault(settings, error);
    return key ? key : trip_fault(settings, error);
}

int aom_settings_check(const aom_loop_settings *settings, aom_error *error)
{
    const char *key = aom_settings_fault(settings, error);
    return key ? aom_blame(settings, key, error) : 0;
}

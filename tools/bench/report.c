#include "bench/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <aomatmul/version.h>

#include "rig/hardware.h"

static json_t *finite_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* What the partitions say for `key`, each different answer once. */
static json_t *distinct(const json_t *status, const char *key)
{
    const json_t *partitions = json_object_get(status, "partitions");
    char text[256] = "";
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        const json_t *value = json_object_get(json_array_get(partitions, i), key);
        bool skip = !json_is_string(value);
        for (size_t j = 0; j < i; j++)
            skip = skip || json_equal(value, json_object_get(json_array_get(partitions, j), key));
        size_t used = strlen(text);
        if (!skip)
            snprintf(text + used, sizeof text - used, "%s%s", used > 0 ? "+" : "",
                     json_string_value(value));
    }
    return json_string(text);
}

static json_t *at_rest(const bench_rest *rest)
{
    return json_pack("{s:f, s:f, s:o}", "memory_mb", rest->memory_mb, "cpu_percent",
                     rest->cpu_percent, "gpu_percent", finite_or_null(rest->gpu_percent));
}

static json_t *memory(const bench_memory *used)
{
    return json_pack("{s:f, s:o}", "host_mb", used->host_mb, "gpu_mb",
                     finite_or_null(used->gpu_mb));
}

static json_t *under_swaps(const bench_swaps *swaps)
{
    const rig_latency *latency = &swaps->latency;
    return json_pack("{s:I, s:f, s:I, s:I, s:I, s:f, s:f, s:f, s:f, s:o, s:o, s:o}", "count",
                     (json_int_t)swaps->count, "seconds", (double)swaps->elapsed / 1e9, "frames",
                     (json_int_t)swaps->sent, "missed", (json_int_t)(swaps->sent - swaps->answered),
                     "late", (json_int_t)swaps->late, "p50_us", latency->p50, "p99_us",
                     latency->p99, "p999_us", latency->p999, "max_us", latency->max, "error",
                     finite_or_null(swaps->error), "memory_early", memory(&swaps->early),
                     "memory_last", memory(&swaps->last));
}

static json_t *result(const bench_contest *contest, const bench_contender *contender)
{
    const bench_tally *tally = &contender->tally;
    double baseline = contest->baseline ? contest->baseline->tally.latency.p50 : NAN;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"engine", distinct(contender->status, "engine")},
        {"kernel", distinct(contender->status, "kernel")},
        {"baseline", json_boolean(contender->baseline)},
        {"layout",
         contender->baseline ? json_string(aom_axis_names[contender->layout]) : json_null()},
        {"precision",
         json_string(contender->baseline ? "f32"
                                         : aom_precision_names[contest->options.precision])},
        {"rows", json_integer((json_int_t)contest->workload.rows)},
        {"columns", json_integer((json_int_t)contest->workload.columns)},
        {"min_us", json_real(tally->latency.min)},
        {"p50_us", json_real(tally->latency.p50)},
        {"p99_us", json_real(tally->latency.p99)},
        {"p999_us", json_real(tally->latency.p999)},
        {"max_us", json_real(tally->latency.max)},
        {"ratio", finite_or_null(tally->latency.p50 / baseline)},
        {"frames", json_integer((json_int_t)tally->sent)},
        {"missed", json_integer((json_int_t)(tally->sent - tally->answered))},
        {"late", json_integer((json_int_t)tally->late)},
        {"rate_hz", json_real(bench_tally_rate(tally))},
        {"checked", json_integer((json_int_t)tally->checked)},
        {"error", finite_or_null(tally->checked > 0 ? tally->error : NAN)},
        {"swaps", contest->options.swaps ? under_swaps(&contender->swaps) : json_null()},
        {"rest", contest->options.rest ? at_rest(&contender->rest) : json_null()},
        {"daemon", json_incref(contender->status)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    return object;
}

static json_t *results(const bench_contest *contest, bool wanted)
{
    json_t *array = json_array();
    for (size_t i = 0; i < contest->count; i++)
        if (bench_is_result(contest, &contest->contenders[i]) == wanted)
            json_array_append_new(array, result(contest, &contest->contenders[i]));
    return array;
}

static rig_name device_name(int device)
{
    rig_name name = {"cpu"};
    if (device != AOM_HOST)
        snprintf(name.text, sizeof name.text, "cuda:%d", device);
    return name;
}

static json_t *hardware(const bench_options *options)
{
    json_t *models = json_pack("{s:s}", "cpu", rig_device_model(AOM_HOST).text);
    for (size_t i = 0; i < options->partitions; i++)
        if (!json_object_get(models, device_name(options->devices[i]).text))
            json_object_set_new(models, device_name(options->devices[i]).text,
                                json_string(rig_device_model(options->devices[i]).text));
    return models;
}

static json_t *settings(const bench_contest *contest)
{
    const bench_options *options = &contest->options;
    const bench_placement *placement = &contest->placement;
    json_t *devices = json_array(), *cores = json_array();
    for (size_t i = 0; i < options->partitions; i++) {
        json_array_append_new(devices, json_string(device_name(options->devices[i]).text));
        if (i < placement->pinned)
            json_array_append_new(cores, json_integer(placement->cores[i]));
    }
    json_t *bench_core =
        placement->bench_pinned ? json_integer(placement->cores[options->partitions]) : json_null();
    return json_pack("{s:s?, s:o, s:o, s:o, s:s, s:s, s:f, s:I}", "preset", options->preset,
                     "devices", devices, "cores", cores, "bench_core", bench_core, "split",
                     aom_axis_names[options->split], "wait", bench_wait_names[placement->wait],
                     "rate_hz", options->rate, "rounds", (json_int_t)contest->rounds);
}

static json_t *notes(const bench_contest *contest)
{
    json_t *array = json_array();
    if (bench_models_avx2(&contest->options))
        json_array_append_new(
            array,
            json_string(
                "OpenBLAS was held to its AVX2 kernels too, as on a machine without AVX-512."));
    if (contest->placement.caveat)
        json_array_append_new(array, json_string(contest->placement.caveat));
    if (contest->options.swaps > 0 && contest->placement.crowded)
        json_array_append_new(
            array,
            json_string("No core is left for the swaps: loading takes time from the frames."));
    bool slowed = false;
    for (size_t i = 0; i < contest->count; i++)
        slowed = slowed ||
                 (bench_is_result(contest, &contest->contenders[i]) &&
                  bench_tally_rate(&contest->contenders[i].tally) < 0.95 * contest->options.rate);
    if (slowed)
        json_array_append_new(array, json_sprintf("%g Hz was not kept up: each frame waits for "
                                                  "the answer to the one before.",
                                                  contest->options.rate));
    return array;
}

json_t *bench_report(const bench_contest *contest)
{
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "version", AOM_VERSION, "hardware",
                     hardware(&contest->options), "settings", settings(contest), "results",
                     results(contest, true), "slower_layouts", results(contest, false), "notes",
                     notes(contest));
}

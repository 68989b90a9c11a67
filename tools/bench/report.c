#include "bench/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <aomatmul/version.h>

#include "bench/fields.h"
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
    json_t *object =
        json_pack("{s:I, s:f, s:I, s:o, s:o, s:o}", "count", (json_int_t)swaps->count, "seconds",
                  (double)swaps->elapsed / 1e9, "late", (json_int_t)swaps->late, "error",
                  finite_or_null(swaps->error), "memory_early", memory(&swaps->early),
                  "memory_last", memory(&swaps->last));
    bench_figures_add(
        object, &(bench_latencies){swaps->samples, swaps->answered, swaps->sent - swaps->answered});
    return object;
}

static json_t *recorded(const bench_recorded *counts)
{
    return json_pack("{s:I, s:I}", "frames", (json_int_t)counts->frames, "lost",
                     (json_int_t)counts->lost);
}

static json_t *kernel_of(const bench_contender *contender)
{
    if (contender->echoes)
        return json_string("no multiplication");
    json_t *kernel = distinct(contender->status, "kernel");
    if (!contender->ranked)
        return kernel;
    rig_ranks ranks = contender->daemon.ranks;
    json_t *whole = json_sprintf("%s, on %d ranks over %s", json_string_value(kernel), ranks.count,
                                 ranks.tcp ? "TCP" : "shared memory");
    json_decref(kernel);
    return whole;
}

/* The first contender has the same partitions in one process. */
static json_t *across_ranks(const bench_contest *contest, const bench_contender *contender)
{
    double added = contender->tally.median - contest->contenders[0].tally.median;
    return json_pack("{s:i, s:s, s:o, s:O?}", "count", contender->daemon.ranks.count, "transport",
                     contender->daemon.ranks.tcp ? "tcp" : "shm", "added_us", finite_or_null(added),
                     "workers", contender->workers);
}

static json_t *result(const bench_contest *contest, const bench_contender *contender)
{
    const bench_tally *tally = &contender->tally;
    double baseline = contest->baseline ? contest->baseline->tally.median : NAN;
    bool echoes = contender->echoes;
    const bench_options *options = &contest->options;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"engine", echoes ? json_string("host") : distinct(contender->status, "engine")},
        {"kernel", kernel_of(contender)},
        {"baseline", json_boolean(contender->baseline && contender->engine != AOM_ENGINE_MILK)},
        {"layout",
         contender->baseline ? json_string(aom_axis_names[contender->layout]) : json_null()},
        {"precision", json_string(contender->baseline || echoes
                                      ? "f32"
                                      : aom_precision_names[contest->options.precision])},
        {"rows", json_integer((json_int_t)contest->workload.rows)},
        {"columns", json_integer((json_int_t)contest->workload.columns)},
        {"modes", contender->modal ? json_integer((json_int_t)options->modes) : json_null()},
        {"ratio", finite_or_null(isfinite(baseline) ? tally->median / baseline : NAN)},
        {"late", json_integer((json_int_t)tally->late)},
        {"rate_hz", json_real(bench_tally_rate(tally))},
        {"checked", json_integer((json_int_t)tally->checked)},
        {"error", finite_or_null(tally->checked > 0 ? tally->error : NAN)},
        {"swaps", options->swaps && !echoes ? under_swaps(&contender->swaps) : json_null()},
        {"record", options->record && !echoes ? recorded(&contender->recorded) : json_null()},
        {"rest", options->rest && !echoes ? at_rest(&contender->rest) : json_null()},
        {"ranks", contender->ranked ? across_ranks(contest, contender) : json_null()},
        {"daemon", echoes ? json_null() : json_incref(contender->status)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    bench_figures_add(
        object, &(bench_latencies){tally->samples, tally->answered, tally->sent - tally->answered});
    return object;
}

static const char *list_for(const bench_contest *contest, const bench_contender *contender)
{
    if (contender->echoes)
        return "jitter";
    return bench_is_result(contest, contender) ? "results" : "slower_layouts";
}

static void add_hardware(json_t *models, int device)
{
    rig_name name = bench_device_name(0, device);
    if (!json_object_get(models, name.text))
        json_object_set_new(models, name.text, json_string(rig_device_model(device).text));
}

static json_t *settings(const bench_contest *contest)
{
    const bench_options *options = &contest->options;
    const bench_placement *placement = &contest->placement;
    json_t *devices = json_array(), *cores = json_array();
    for (size_t i = 0; i < options->partitions; i++) {
        rig_name name = bench_device_name(options->ranks[i], options->devices[i]);
        json_array_append_new(devices, json_string(name.text));
        if (i < placement->pinned)
            json_array_append_new(cores, json_integer(placement->cores[i]));
    }
    json_t *bench_core =
        placement->bench_pinned ? json_integer(placement->cores[options->partitions]) : json_null();
    return json_pack("{s:s?, s:o, s:o, s:o, s:s, s:s, s:f, s:I, s:I, s:I}", "preset",
                     contest->preset, "devices", devices, "cores", cores, "bench_core", bench_core,
                     "split", aom_axis_names[options->split], "wait",
                     bench_wait_names[placement->wait], "rate_hz", contest->rate, "rounds",
                     (json_int_t)contest->rounds, "slices", (json_int_t)options->slices,
                     "readout_us", (json_int_t)options->readout_us);
}

static void note_pace(const bench_contest *contest, json_t *array)
{
    size_t rows = contest->workload.rows, columns = contest->workload.columns;
    if (contest->rate != contest->options.rate)
        json_array_append_new(
            array,
            json_sprintf("At %zux%zu not every engine can keep %g Hz, so frames went at %g Hz.",
                         rows, columns, contest->options.rate, contest->rate));
    bool slowed = false;
    for (size_t i = 0; i < contest->count; i++)
        slowed = slowed || (bench_is_result(contest, &contest->contenders[i]) &&
                            bench_tally_rate(&contest->contenders[i].tally) < 0.95 * contest->rate);
    if (slowed)
        json_array_append_new(
            array,
            json_sprintf(
                "At %zux%zu the bench itself was held up, and sent fewer than %g frames a second.",
                rows, columns, contest->rate));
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
    if (contest->options.record && contest->placement.crowded)
        json_array_append_new(
            array,
            json_string("No core is left for the recording: it takes time from the frames."));
    if (contest->milk)
        json_array_append_new(
            array,
            json_string(
                "milk is our model of the design of milk's GPUMATMULTCONF, not milk's code."));
    note_pace(contest, array);
    return array;
}

/* Takes over `conditions` and `remarks`. */
static json_t *create(const char *measures, json_t *conditions, json_t *remarks)
{
    json_t *models = json_object();
    add_hardware(models, AOM_HOST);
    return json_pack("{s:s, s:s, s:o, s:o, s:[], s:[], s:[], s:o}", "version", AOM_VERSION,
                     "measures", measures, "hardware", models, "settings", conditions, "results",
                     "slower_layouts", "jitter", "notes", remarks);
}

json_t *bench_report(const bench_contest *contest)
{
    json_t *report =
        create("from publishing a frame to seeing its command", settings(contest), notes(contest));
    for (size_t i = 0; i < contest->options.partitions; i++)
        add_hardware(json_object_get(report, "hardware"), contest->options.devices[i]);
    for (const bench_contender *each = contest->contenders;
         each < contest->contenders + contest->count; each++)
        json_array_append_new(json_object_get(report, list_for(contest, each)),
                              result(contest, each));
    return report;
}

void bench_report_extend(json_t *report, const json_t *another)
{
    static const char *const lists[] = {"results", "slower_layouts", "jitter"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        json_array_extend(json_object_get(report, lists[i]), json_object_get(another, lists[i]));

    const char *key;
    json_t *value, *shared = json_object_get(report, "settings");
    json_object_foreach(json_object_get(another, "settings"), key, value) {
        if (!json_equal(value, json_object_get(shared, key)))
            json_object_set_new(shared, key, json_null());
    }

    json_t *remarks = json_object_get(report, "notes");
    for (size_t i = 0; (value = json_array_get(json_object_get(another, "notes"), i)); i++) {
        bool known = false;
        for (size_t j = 0; j < json_array_size(remarks); j++)
            known = known || json_equal(value, json_array_get(remarks, j));
        if (!known)
            json_array_append(remarks, value);
    }
}

json_t *bench_report_observation(const bench_observation *seen)
{
    json_t *status = seen->status, *matrix = json_object_get(status, "matrix");
    json_t *remarks = json_pack(
        "[o]", json_sprintf("%zu more frames ended between two looks, and are not in the figures.",
                            seen->unseen));
    json_t *report = create("within the daemon, from seeing a frame to ending it",
                            json_pack("{s:s}", "attach", bench_text(status, "name")), remarks);
    const json_t *partition;
    for (size_t i = 0; (partition = bench_item(status, "partitions", i)); i++) {
        int device = AOM_HOST;
        if (aom_device_parse(bench_text(partition, "device"), AOM_ENGINE_AUTO, &device, NULL) == 0)
            add_hardware(json_object_get(report, "hardware"), device);
    }
    json_t *object =
        json_pack("{s:o, s:o, s:s, s:O, s:O, s:I, s:f, s:O}", "engine", distinct(status, "engine"),
                  "kernel", distinct(status, "kernel"), "precision",
                  bench_text(json_object_get(status, "settings"), "precision"), "rows",
                  json_object_get(matrix, "rows"), "columns", json_object_get(matrix, "columns"),
                  "unseen", (json_int_t)seen->unseen, "rate_hz", seen->rate, "daemon", status);
    bench_figures_add(object, &seen->latencies);
    json_array_append_new(json_object_get(report, "results"), object);
    return report;
}

#include "bench/table.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "bench/fields.h"

static void print_list(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        fputs(i > 0 ? "," : "", stdout);
        if (json_is_string(item))
            fputs(json_string_value(item), stdout);
        else
            printf("%.0f", json_number_value(item));
    }
}

static void print_threads(const json_t *settings)
{
    const json_t *cores = json_object_get(settings, "cores");
    printf("Threads   ");
    print_list(json_object_get(settings, "devices"));
    if (json_array_size(cores) > 0)
        printf(" on core%s ", json_array_size(cores) > 1 ? "s" : "");
    else
        printf(" unpinned");
    print_list(cores);
    printf(", wait = %s; the bench ", bench_text(settings, "wait"));
    if (isnan(bench_number(settings, "bench_core")))
        puts("sleeps, unpinned");
    else
        printf("spins on core %.0f\n", bench_number(settings, "bench_core"));
}

static bool is_sweep(const json_t *report)
{
    const json_t *first = bench_item(report, "results", 0), *other;
    for (size_t i = 1; (other = bench_item(report, "results", i)); i++)
        if (bench_number(other, "rows") != bench_number(first, "rows") ||
            bench_number(other, "columns") != bench_number(first, "columns"))
            return true;
    return false;
}

static void print_matrix(const json_t *settings, const json_t *first)
{
    double rows = bench_number(first, "rows"), columns = bench_number(first, "columns");
    printf("Matrix    %s%s%.0f outputs x %.0f inputs, %.1f MB as float32\n",
           bench_text(settings, "preset"), *bench_text(settings, "preset") ? ": " : "", rows,
           columns, rows * columns * sizeof(float) / 1e6);
}

static void print_frames(const json_t *settings, const json_t *first)
{
    printf("Frames    %.0f", bench_number(first, "frames"));
    if (bench_number(settings, "rate_hz") > 0)
        printf(" at %g Hz", bench_number(settings, "rate_hz"));
    else
        printf(", unpaced");
    if (bench_number(settings, "rounds") > 1)
        printf(" for each engine, in %.0f interleaved rounds", bench_number(settings, "rounds"));
    printf("; %.0f checked against float64\n", bench_number(first, "checked"));
}

static void print_conditions(const json_t *report)
{
    const json_t *settings = json_object_get(report, "settings"),
                 *first = bench_item(report, "results", 0);
    if (!is_sweep(report))
        print_matrix(settings, first);
    if (bench_number(first, "modes") > 0)
        printf(
            "Modal     %s runs a whole loop of %.0f modes; any other engine, the plain product\n",
            bench_text(first, "engine"), bench_number(first, "modes"));
    const json_t *readouts = json_object_get(json_object_get(first, "daemon"), "readouts");
    if (bench_number(settings, "slices") > 0)
        printf("Readout   %.0f slices over %.0f us, timed from the last pixel; %.0f frames began "
               "early\n",
               bench_number(settings, "slices"), bench_number(settings, "readout_us"),
               bench_number(readouts, "early"));
    const char *label = "Hardware", *device;
    json_t *model;
    json_object_foreach(json_object_get(report, "hardware"), device, model) {
        printf("%-10s%s: %s\n", label, device, json_string_value(model));
        label = "";
    }
    if (*bench_text(settings, "attach")) {
        printf("Frames    %.0f of loop \"%s\"\n", bench_number(first, "frames"),
               bench_text(settings, "attach"));
        return;
    }
    print_threads(settings);
    if (!is_sweep(report))
        print_frames(settings, first);
}

typedef struct cell {
    char text[32];
} cell;

static cell percentile(const json_t *result, const char *key)
{
    bool bound = false;
    for (size_t i = 0; bench_item(result, "lower_bounds", i); i++)
        bound = bound || strcmp(json_string_value(bench_item(result, "lower_bounds", i)), key) == 0;
    cell it;
    snprintf(it.text, sizeof it.text, "%s%.1f", bound ? ">" : "", bench_number(result, key));
    return it;
}

static cell size_of(const json_t *result)
{
    cell it;
    snprintf(it.text, sizeof it.text, "%.0fx%.0f", bench_number(result, "rows"),
             bench_number(result, "columns"));
    return it;
}

static void print_row(const json_t *result, bool sweep)
{
    bool half = strcmp(bench_text(result, "precision"), "f16") == 0;
    cell ratio = {"-"}, error = {"-"};
    if (!isnan(bench_number(result, "ratio")))
        snprintf(ratio.text, sizeof ratio.text, "%.2f", bench_number(result, "ratio"));
    if (bench_number(result, "checked") > 0)
        snprintf(error.text, sizeof error.text, "%.1e", bench_number(result, "error"));
    if (sweep)
        printf("%-11s %7.0f ", size_of(result).text, bench_number(result, "frames"));
    printf("%-9s %8s %8s %8s %8s %6s %6.0f %6.0f %8s  %s%s\n", bench_text(result, "engine"),
           percentile(result, "p50_us").text, percentile(result, "p99_us").text,
           percentile(result, "p999_us").text, percentile(result, "max_us").text, ratio.text,
           bench_number(result, "rate_hz"), bench_number(result, "missed"), error.text,
           bench_text(result, "kernel"), half ? ", f16" : "");
}

static void print_rows(const json_t *report)
{
    bool sweep = is_sweep(report), missed = false;
    printf("\nMicroseconds %s:\n\n", bench_text(report, "measures"));
    if (sweep)
        printf("%-11s %7s ", "size", "frames");
    printf("%-9s %8s %8s %8s %8s %6s %6s %6s %8s  %s\n", "engine", "p50", "p99", "p99.9", "max",
           "ratio", "Hz", "missed", "error", "kernel");
    static const char *const lists[] = {"results", "jitter"};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        const json_t *result;
        for (size_t i = 0; (result = bench_item(report, lists[list], i)); i++) {
            print_row(result, sweep);
            missed = missed || bench_number(result, "missed") > 0;
        }
    }
    putchar('\n');
    if (missed)
        puts("A figure with > falls on a missed frame, which is slower than the slowest answer.");
}

static void print_baseline(const json_t *report)
{
    const json_t *slower = bench_item(report, "slower_layouts", 0);
    bool compared = json_is_true(json_object_get(slower, "baseline"));
    if (compared)
        printf("The ratio is of medians, to the baseline %s in its faster layout",
               bench_text(slower, "engine"));
    if (compared && !is_sweep(report))
        printf("; by %s it took %s", bench_text(slower, "layout"),
               percentile(slower, "p50_us").text);
    if (compared)
        puts(".");
    else if (!*bench_text(json_object_get(report, "settings"), "attach"))
        puts("Add --compare for the ratio to the baseline.");
}

static cell contender_of(const json_t *result)
{
    cell it;
    snprintf(it.text, sizeof it.text, "%s%s", bench_text(result, "engine"),
             json_is_object(json_object_get(result, "ranks")) ? " on ranks" : "");
    return it;
}

static void print_record(const json_t *result)
{
    const json_t *record = json_object_get(result, "record");
    if (json_is_object(record))
        printf("The recording of %s took %.0f frames, warm-up included, and lost %.0f.\n",
               contender_of(result).text, bench_number(record, "frames"),
               bench_number(record, "lost"));
}

static void print_swaps(const json_t *result)
{
    const json_t *swaps = json_object_get(result, "swaps");
    if (!json_is_object(swaps))
        return;
    printf("Through %.0f swaps in %.1f s, %s missed %.0f of %.0f frames, with error %.1e:\n"
           "  p50 %s, p99 %s, p99.9 %s, max %s microseconds\n",
           bench_number(swaps, "count"), bench_number(swaps, "seconds"), contender_of(result).text,
           bench_number(swaps, "missed"), bench_number(swaps, "frames"),
           bench_number(swaps, "error"), percentile(swaps, "p50_us").text,
           percentile(swaps, "p99_us").text, percentile(swaps, "p999_us").text,
           percentile(swaps, "max_us").text);
    const json_t *early = json_object_get(swaps, "memory_early");
    const json_t *last = json_object_get(swaps, "memory_last");
    printf("  host memory %.1f MB early, %.1f MB at the end", bench_number(early, "host_mb"),
           bench_number(last, "host_mb"));
    if (!isnan(bench_number(early, "gpu_mb")))
        printf("; GPU memory %.1f MB, %.1f MB", bench_number(early, "gpu_mb"),
               bench_number(last, "gpu_mb"));
    putchar('\n');
}

static void print_rest(const json_t *result)
{
    const json_t *rest = json_object_get(result, "rest");
    if (!json_is_object(rest))
        return;
    printf("At rest, %s holds %.0f MB and uses %.2f %% of a core", contender_of(result).text,
           bench_number(rest, "memory_mb"), bench_number(rest, "cpu_percent"));
    if (!isnan(bench_number(rest, "gpu_percent")))
        printf("; kernels run %.0f %% of the time", bench_number(rest, "gpu_percent"));
    puts(".");
}

static void print_ranks(const json_t *result)
{
    const json_t *ranks = json_object_get(result, "ranks"), *worker;
    if (!json_is_object(ranks))
        return;
    printf("Other ranks add %.1f us to the median of the same partitions in one process.\n",
           bench_number(ranks, "added_us"));
    for (size_t i = 0; (worker = bench_item(ranks, "workers", i)); i++) {
        printf("  rank %.0f held at most %.0f MB of host memory, for a block of %.0f MB",
               bench_number(worker, "rank"), bench_number(worker, "peak_mb"),
               bench_number(worker, "block_mb"));
        if (!isnan(bench_number(worker, "cpu_percent")))
            printf("; at rest it uses %.1f %% of a core", bench_number(worker, "cpu_percent"));
        putchar('\n');
    }
}

void bench_table_print(const json_t *report)
{
    print_conditions(report);
    print_rows(report);
    print_baseline(report);
    const json_t *item;
    for (size_t i = 0; (item = bench_item(report, "results", i)); i++) {
        if (is_sweep(report) && (json_is_object(json_object_get(item, "swaps")) ||
                                 json_is_object(json_object_get(item, "record")) ||
                                 json_is_object(json_object_get(item, "ranks")) ||
                                 json_is_object(json_object_get(item, "rest"))))
            printf("%s:\n", size_of(item).text);
        print_ranks(item);
        print_swaps(item);
        print_record(item);
        print_rest(item);
    }
    for (size_t i = 0; (item = bench_item(report, "notes", i)); i++)
        puts(json_string_value(item));
}

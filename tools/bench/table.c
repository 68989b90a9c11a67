#include "bench/table.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static double number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text(const json_t *object, const char *key)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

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
    printf(", wait = %s; the bench ", text(settings, "wait"));
    if (isnan(number(settings, "bench_core")))
        puts("sleeps, unpinned");
    else
        printf("spins on core %.0f\n", number(settings, "bench_core"));
}

static void print_conditions(json_t *report, const json_t *first)
{
    const json_t *settings = json_object_get(report, "settings");
    double rows = number(first, "rows"), columns = number(first, "columns");
    printf("Matrix    %s%s%.0f outputs x %.0f inputs, %.1f MB as float32\n",
           text(settings, "preset"), *text(settings, "preset") ? ": " : "", rows, columns,
           rows * columns * sizeof(float) / 1e6);

    const char *label = "Hardware", *device;
    json_t *model;
    json_object_foreach(json_object_get(report, "hardware"), device, model) {
        printf("%-10s%s: %s\n", label, device, json_string_value(model));
        label = "";
    }
    print_threads(settings);

    printf("Frames    %.0f", number(first, "frames"));
    if (number(settings, "rate_hz") > 0)
        printf(" at %g Hz", number(settings, "rate_hz"));
    else
        printf(", unpaced");
    if (number(settings, "rounds") > 1)
        printf(" for each engine, in %.0f interleaved rounds", number(settings, "rounds"));
    printf("; %.0f checked against float64\n", number(first, "checked"));
}

static void print_row(const json_t *result)
{
    bool half = strcmp(text(result, "precision"), "f16") == 0;
    char ratio[16] = "-";
    if (!isnan(number(result, "ratio")))
        snprintf(ratio, sizeof ratio, "%.2f", number(result, "ratio"));
    printf("%-9s %8.1f %8.1f %8.1f %8.1f %6s %6.0f %6.0f %8.1e  %s%s\n", text(result, "engine"),
           number(result, "p50_us"), number(result, "p99_us"), number(result, "p999_us"),
           number(result, "max_us"), ratio, number(result, "rate_hz"), number(result, "missed"),
           number(result, "error"), text(result, "kernel"), half ? ", f16" : "");
}

static void print_swaps(const json_t *result)
{
    const json_t *swaps = json_object_get(result, "swaps");
    if (!json_is_object(swaps))
        return;
    printf("Through %.0f swaps in %.1f s, %s missed %.0f of %.0f frames, with error %.1e:\n"
           "  p50 %.1f, p99 %.1f, p99.9 %.1f, max %.1f microseconds\n",
           number(swaps, "count"), number(swaps, "seconds"), text(result, "engine"),
           number(swaps, "missed"), number(swaps, "frames"), number(swaps, "error"),
           number(swaps, "p50_us"), number(swaps, "p99_us"), number(swaps, "p999_us"),
           number(swaps, "max_us"));
    const json_t *early = json_object_get(swaps, "memory_early");
    const json_t *last = json_object_get(swaps, "memory_last");
    printf("  host memory %.1f MB early, %.1f MB at the end", number(early, "host_mb"),
           number(last, "host_mb"));
    if (!isnan(number(early, "gpu_mb")))
        printf("; GPU memory %.1f MB, %.1f MB", number(early, "gpu_mb"), number(last, "gpu_mb"));
    putchar('\n');
}

static void print_rest(const json_t *result)
{
    const json_t *rest = json_object_get(result, "rest");
    if (!json_is_object(rest))
        return;
    printf("At rest, %s holds %.0f MB and uses %.2f %% of a core", text(result, "engine"),
           number(rest, "memory_mb"), number(rest, "cpu_percent"));
    if (!isnan(number(rest, "gpu_percent")))
        printf("; kernels run %.0f %% of the time", number(rest, "gpu_percent"));
    puts(".");
}

void bench_table_print(json_t *report)
{
    const json_t *results = json_object_get(report, "results");
    print_conditions(report, json_array_get(results, 0));
    printf("\nMicroseconds from publishing a frame to seeing its command:\n\n"
           "%-9s %8s %8s %8s %8s %6s %6s %6s %8s  %s\n",
           "engine", "p50", "p99", "p99.9", "max", "ratio", "Hz", "missed", "error", "kernel");
    for (size_t i = 0; i < json_array_size(results); i++)
        print_row(json_array_get(results, i));

    const json_t *slower = json_array_get(json_object_get(report, "slower_layouts"), 0);
    if (slower)
        printf("\nThe ratio is of medians, to the baseline %s in its faster layout; by %s it "
               "took %.1f.\n",
               text(slower, "engine"), text(slower, "layout"), number(slower, "p50_us"));
    else
        puts("\nAdd --compare for the ratio to the baseline.");
    for (size_t i = 0; i < json_array_size(results); i++)
        print_swaps(json_array_get(results, i));
    for (size_t i = 0; i < json_array_size(results); i++)
        print_rest(json_array_get(results, i));
    const json_t *notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        puts(json_string_value(json_array_get(notes, i)));
}

#include "bench/csv.h"

#include <stdio.h>

#include "bench/fields.h"

static const char *const columns[] = {
    "engine", "precision", "rows",    "columns", "modes",        "min_us", "p50_us",
    "p99_us", "p999_us",   "max_us",  "ratio",   "lower_bounds", "frames", "missed",
    "late",   "unseen",    "rate_hz", "error",   "kernel",
};

static void print_unquoted(const char *text)
{
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
}

static void print_cell(const json_t *value)
{
    if (json_is_number(value)) {
        printf("%.9g", json_number_value(value));
    } else if (json_is_string(value)) {
        putchar('"');
        print_unquoted(json_string_value(value));
        putchar('"');
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        printf("%s%s", i > 0 ? " " : "", json_string_value(json_array_get(value, i)));
}

static void print_hardware(json_t *hardware)
{
    const char *device, *separator = "";
    json_t *model;
    putchar('"');
    json_object_foreach(hardware, device, model) {
        printf("%s%s: ", separator, device);
        print_unquoted(json_string_value(model));
        separator = "; ";
    }
    puts("\"");
}

static void print_rows(const json_t *report, const char *key)
{
    const json_t *result;
    for (size_t row = 0; (result = bench_item(report, key, row)); row++) {
        for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
            print_cell(json_object_get(result, columns[i]));
            putchar(',');
        }
        print_hardware(json_object_get(report, "hardware"));
    }
}

void bench_csv_print(const json_t *report)
{
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        printf("%s,", columns[i]);
    puts("hardware");
    print_rows(report, "results");
    print_rows(report, "jitter");
}

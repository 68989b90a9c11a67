#include "bench/values.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_FRAMES 100000000
#define HIGHEST_RATE 1000000

static const bench_size presets[] = {
    {1377, 2480, "sphere"},
    {2500, 14400, "scexao"},
    {4092, 19080, "mavis"},
    {8000, 35000, "nfiraos"},
};

/* Moves *text past the digits. A number too large to hold reads as the largest. */
static bool take_number(const char **text, size_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *number = strtoul(*text, &end, 10);
    *text = end;
    return true;
}

static bool take_mark(const char **text, char mark)
{
    if (**text != mark)
        return false;
    ++*text;
    return true;
}

static int parse_size(const char *text, bench_size *size, aom_error *error)
{
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        if (strcmp(text, presets[i].preset) == 0) {
            *size = presets[i];
            return 0;
        }
    }
    const char *at = text;
    size->preset = NULL;
    if (!take_number(&at, &size->rows) || !take_mark(&at, 'x') ||
        !take_number(&at, &size->columns) || *at || size->rows == 0 || size->columns == 0)
        return aom_fail(error, EINVAL,
                        "must be outputs x inputs, such as 352x608, or sphere, scexao, mavis or "
                        "nfiraos, not \"%s\"",
                        text);
    if (size->rows > AOM_MAX_ARRAY_BYTES / sizeof(float) / size->columns)
        return aom_fail(error, EINVAL, "a %s matrix is over the limit of %zu GiB", text,
                        AOM_MAX_ARRAY_BYTES >> 30);
    return 0;
}

int bench_parse_size(const char *text, bench_options *options, aom_error *error)
{
    options->size_given = true;
    options->size_count = 1;
    return parse_size(text, options->sizes, error);
}

int bench_parse_sizes(const char *text, bench_options *options, aom_error *error)
{
    options->size_count = 0;
    do {
        if (options->size_count == BENCH_MOST_SIZES)
            return aom_fail(error, EINVAL, "may name at most %d", BENCH_MOST_SIZES);
        char name[64];
        size_t length = strcspn(text, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        int code = parse_size(name, &options->sizes[options->size_count++], error);
        if (code != 0)
            return code;
        text += length;
    } while (take_mark(&text, ','));
    return 0;
}

int bench_parse_devices(const char *text, bench_options *options, aom_error *error)
{
    options->partitions = 0;
    do {
        if (options->partitions == AOM_MAX_PARTITIONS)
            return aom_fail(error, EINVAL, "may name at most %d", AOM_MAX_PARTITIONS);
        char name[64];
        size_t length = strcspn(text, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        size_t at = options->partitions++;
        int code = aom_device_locate(name, AOM_ENGINE_AUTO, &options->ranks[at],
                                     &options->devices[at], error);
        if (code != 0)
            return code;
        text += length;
    } while (take_mark(&text, ','));
    return 0;
}

static int add_core(bench_options *options, size_t core, aom_error *error)
{
    if (core >= CPU_SETSIZE)
        return aom_fail(error, EINVAL, "there is no core %zu", core);
    if (options->cores_given == sizeof options->cores / sizeof *options->cores)
        return aom_fail(error, EINVAL, "may name at most %zu", options->cores_given);
    for (size_t i = 0; i < options->cores_given; i++)
        if (options->cores[i] == (int)core)
            return aom_fail(error, EINVAL, "names core %zu twice", core);
    options->cores[options->cores_given++] = (int)core;
    return 0;
}

int bench_parse_cores(const char *text, bench_options *options, aom_error *error)
{
    options->cores_given = 0;
    const char *at = text;
    size_t first = 0;
    while (take_number(&at, &first)) {
        size_t last = first;
        if (take_mark(&at, '-') && (!take_number(&at, &last) || last < first))
            break;
        for (size_t core = first; core <= last; core++)
            if (add_core(options, core, error) != 0)
                return EINVAL;
        if (!*at)
            return 0;
        if (!take_mark(&at, ','))
            break;
    }
    return aom_fail(error, EINVAL, "must be a list such as 2,3 or 2-5, not \"%s\"", text);
}

static int parse_count(const char *text, size_t *count, aom_error *error)
{
    const char *at = text;
    if (!take_number(&at, count) || *at || *count == 0 || *count > MOST_FRAMES)
        return aom_fail(error, EINVAL, "must be a whole number from 1 to %d, not \"%s\"",
                        MOST_FRAMES, text);
    return 0;
}

int bench_parse_frames(const char *text, bench_options *options, aom_error *error)
{
    return parse_count(text, &options->frames, error);
}

int bench_parse_swaps(const char *text, bench_options *options, aom_error *error)
{
    return parse_count(text, &options->swaps, error);
}

int bench_parse_slices(const char *text, bench_options *options, aom_error *error)
{
    int code = parse_count(text, &options->slices, error);
    if (code == 0 && (options->slices < 2 || options->slices > 255))
        return aom_fail(error, EINVAL, "must be from 2 to 255, not %s", text);
    return code;
}

int bench_parse_readout(const char *text, bench_options *options, aom_error *error)
{
    return parse_count(text, &options->readout_us, error);
}

int bench_parse_modes(const char *text, bench_options *options, aom_error *error)
{
    return parse_count(text, &options->modes, error);
}

int bench_parse_rate(const char *text, bench_options *options, aom_error *error)
{
    char *end = NULL;
    double rate = strtod(text, &end);
    if (end == text || *end || !(rate == 0 || (rate >= 1 && rate <= HIGHEST_RATE)))
        return aom_fail(error, EINVAL, "must be from 1 to %d Hz, or 0 for no pacing, not \"%s\"",
                        HIGHEST_RATE, text);
    options->rate = rate;
    options->rate_given = true;
    return 0;
}

#include "bench/options.h"

#include <string.h>

#include "base/names.h"
#include "bench/values.h"
#include "rig/hardware.h"

const char *const bench_wait_names[] = {"auto", "spin", "block", NULL};

/* With neither `parse` nor `words`, a flag. */
typedef struct option {
    const char *name;
    int (*parse)(const char *text, bench_options *, aom_error *);
    const char *const *words;
    size_t field;
} option;

#define FIELD(name) .field = offsetof(bench_options, name)

static const option table[] = {
    {"--size", .parse = bench_parse_size},
    {"--devices", .parse = bench_parse_devices},
    {"--cores", .parse = bench_parse_cores},
    {"--frames", .parse = bench_parse_frames},
    {"--swaps", .parse = bench_parse_swaps},
    {"--rate", .parse = bench_parse_rate},
    {"--precision", .words = aom_precision_names, FIELD(precision)},
    {"--engine", .words = aom_engine_names, FIELD(engine)},
    {"--split", .words = aom_axis_names, FIELD(split)},
    {"--isa", .words = aom_isa_names, FIELD(isa)},
    {"--wait", .words = bench_wait_names, FIELD(wait)},
    {"--compare", FIELD(compare)},
    {"--rest", FIELD(rest)},
    {"--json", FIELD(json)},
    {"--help", FIELD(help)},
    {"-h", FIELD(help)},
    {"--version", FIELD(version)},
};

static const option *find(const char *argument)
{
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (strlen(table[i].name) == length && strncmp(table[i].name, argument, length) == 0)
            return &table[i];
    return NULL;
}

/* Moves *next past one option and its value. */
static int take_option(int argc, char **argv, int *next, bench_options *options, aom_error *error)
{
    const char *argument = argv[(*next)++], *equals = strchr(argument, '=');
    const option *row = find(argument);
    if (!row)
        return aom_fail(error, EINVAL, "\"%s\" is no option", argument);
    void *field = (char *)options + row->field;
    if (!row->parse && !row->words) {
        *(bool *)field = true;
        return equals ? aom_fail(error, EINVAL, "%s takes no value", row->name) : 0;
    }
    if (!equals && *next == argc)
        return aom_fail(error, EINVAL, "%s needs a value", row->name);
    const char *value = equals ? equals + 1 : argv[(*next)++];
    int code = row->parse ? row->parse(value, options, error)
                          : aom_name_find(row->words, value, field, error);
    return code != 0 ? aom_fail_within(error, code, "%s", row->name) : 0;
}

static bool needs_gpu(int engine)
{
    return aom_engine_needs_gpu((aom_engine_kind)engine);
}

static int default_device(const bench_options *options)
{
    if (options->engine != AOM_ENGINE_AUTO)
        return needs_gpu(options->engine) ? 0 : AOM_HOST;
    return options->isa == AOM_ISA_AUTO && rig_has_gpu(NULL) ? 0 : AOM_HOST;
}

static int check_together(const bench_options *options, aom_error *error)
{
    size_t count = options->partitions, gpus = 0;
    for (size_t i = 0; i < count; i++)
        gpus += options->devices[i] != AOM_HOST;
    if (options->engine != AOM_ENGINE_AUTO && gpus != (needs_gpu(options->engine) ? count : 0))
        return aom_fail(error, EINVAL, "--engine %s runs only on %s; change it or --devices",
                        aom_engine_names[options->engine],
                        needs_gpu(options->engine) ? "a GPU" : "the CPU");
    if (options->compare && gpus != 0 && gpus != count)
        return aom_fail(error, EINVAL,
                        "--compare needs devices of one kind: no baseline runs on both");
    if (options->isa != AOM_ISA_AUTO && (gpus == count || options->engine == AOM_ENGINE_BLAS))
        return aom_fail(error, EINVAL, "--isa applies only to the simd engine");
    if (options->precision == AOM_PRECISION_F16 && aom_engine_is_baseline(options->engine))
        return aom_fail(error, EINVAL,
                        "--engine %s stores float32 only; f16 needs simd or resident",
                        aom_engine_names[options->engine]);
    size_t cores = options->cores_given;
    if (cores != 0 && cores != count && cores != count + 1)
        return aom_fail(error, EINVAL,
                        "--cores names %zu; it needs %zu, one for each device, or %zu with one "
                        "for the bench",
                        cores, count, count + 1);
    return 0;
}

int bench_options_parse(int argc, char **argv, bench_options *options, aom_error *error)
{
    *options = (bench_options){.rate = 1000};
    int code = bench_parse_size("sphere", options, error);
    for (int next = 1; code == 0 && next < argc;)
        code = take_option(argc, argv, &next, options, error);
    if (code != 0 || options->help || options->version)
        return code;
    if (options->partitions == 0)
        options->devices[options->partitions++] = default_device(options);
    return check_together(options, error);
}

#include "bench/options.h"

#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "bench/values.h"

const char *const bench_wait_names[] = {"auto", "spin", "block", NULL};

/* With neither `parse`, `words` nor `is_text`, a flag. */
typedef struct option {
    const char *name;
    int (*parse)(const char *text, bench_options *, aom_error *);
    const char *const *words;
    size_t field;
    bool is_text;
    bool optional; /* its value may be left out, and `field` is a flag that it sets either way */
    bool observes; /* it goes with --attach */
} option;

#define FIELD(name) .field = offsetof(bench_options, name)

static const option table[] = {
    {"--size", .parse = bench_parse_size},
    {"--sweep", .parse = bench_parse_sizes, FIELD(sweep), .optional = true},
    {"--modal", .parse = bench_parse_modes},
    {"--devices", .parse = bench_parse_devices},
    {"--cores", .parse = bench_parse_cores},
    {"--frames", .parse = bench_parse_frames, .observes = true},
    {"--swaps", .parse = bench_parse_swaps},
    {"--slices", .parse = bench_parse_slices},
    {"--readout", .parse = bench_parse_readout},
    {"--rate", .parse = bench_parse_rate},
    {"--precision", .words = aom_precision_names, FIELD(precision)},
    {"--engine", .words = aom_engine_names, FIELD(engine)},
    {"--split", .words = aom_axis_names, FIELD(split)},
    {"--isa", .words = aom_isa_names, FIELD(isa)},
    {"--wait", .words = bench_wait_names, FIELD(wait)},
    {"--compare", FIELD(compare)},
    {"--milk", FIELD(milk)},
    {"--jitter", FIELD(jitter)},
    {"--record", FIELD(record)},
    {"--rest", FIELD(rest)},
    {"--tcp", FIELD(tcp)},
    {"--attach", FIELD(attach), .is_text = true, .observes = true},
    {"--socket", FIELD(socket), .is_text = true, .observes = true},
    {"--svg", FIELD(svg), .is_text = true, .observes = true},
    {"--csv", FIELD(csv), .observes = true},
    {"--json", FIELD(json), .observes = true},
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
    if (!row->parse && !row->words && !row->is_text) {
        *(bool *)field = true;
        return equals ? aom_fail(error, EINVAL, "%s takes no value", row->name) : 0;
    }
    if (row->optional) {
        *(bool *)field = true;
        if (!equals && (*next == argc || argv[*next][0] == '-'))
            return 0;
    }
    if (!equals && *next == argc)
        return aom_fail(error, EINVAL, "%s needs a value", row->name);
    const char *value = equals ? equals + 1 : argv[(*next)++];
    if (row->is_text) {
        *(const char **)field = value;
        return *value ? 0 : aom_fail(error, EINVAL, "%s needs a value", row->name);
    }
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
    return options->milk || (options->isa == AOM_ISA_AUTO && rig_has_gpu(NULL)) ? 0 : AOM_HOST;
}

int bench_rank_count(const bench_options *options)
{
    int count = 1;
    for (size_t i = 0; i < options->partitions; i++)
        count = options->ranks[i] >= count ? options->ranks[i] + 1 : count;
    return count;
}

size_t bench_remote_count(const bench_options *options)
{
    size_t count = 0;
    for (size_t i = 0; i < options->partitions; i++)
        count += options->ranks[i] > 0;
    return count;
}

rig_name bench_device_name(int rank, int device)
{
    rig_name name;
    size_t used = rank > 0 ? (size_t)snprintf(name.text, sizeof name.text, "rank%d:", rank) : 0;
    if (device == AOM_HOST)
        snprintf(name.text + used, sizeof name.text - used, "cpu");
    else
        snprintf(name.text + used, sizeof name.text - used, "cuda:%d", device);
    return name;
}

static int check_ranks(const bench_options *options, aom_error *error)
{
    int count = bench_rank_count(options);
    if (count == 1)
        return options->tcp ? aom_fail(error, EINVAL, "--tcp needs a device such as rank1:cpu") : 0;
    if (aom_engine_is_baseline(options->engine))
        return aom_fail(
            error, EINVAL,
            "other ranks are measured with simd or resident; --compare adds the baseline");
    for (int rank = 1; rank < count; rank++) {
        size_t i = 0;
        while (i < options->partitions && options->ranks[i] != rank)
            i++;
        if (i == options->partitions)
            return aom_fail(error, EINVAL, "--devices names rank %d, and none on rank %d",
                            count - 1, rank);
    }
    return 0;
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
    if (options->milk && gpus != count)
        return aom_fail(error, EINVAL, "--milk models a design for GPUs; give --devices only GPUs");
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
    return check_ranks(options, error);
}

static int check_modal(const bench_options *options, aom_error *error)
{
    if (aom_engine_is_baseline(options->engine))
        return aom_fail(error, EINVAL,
                        "--modal needs simd or resident; --compare adds the baseline");
    if (options->swaps > 0)
        return aom_fail(error, EINVAL, "--swaps replaces a plain matrix; leave out --modal");
    for (const bench_size *size = options->sizes; size < options->sizes + options->size_count;
         size++)
        if (options->modes > size->rows || options->modes >= size->columns)
            return aom_fail(
                error, EINVAL,
                "--modal %zu is too many modes for %zu outputs and %zu normalised inputs",
                options->modes, size->rows, size->columns);
    return 0;
}

static const char *default_sizes(const bench_options *options)
{
    if (!options->sweep)
        return "sphere";
    return options->devices[0] == AOM_HOST ? "132x528,352x608,sphere,scexao"
                                           : "132x528,352x608,sphere,scexao,mavis,nfiraos";
}

/* The bench cannot watch for an answer while it plays a readout, so the two take turns. */
static int settle_readout(bench_options *options, aom_error *error)
{
    if (options->slices == 0)
        return options->readout_us ? aom_fail(error, EINVAL, "--readout goes only with --slices")
                                   : 0;
    if (options->rate_given || options->wait == BENCH_WAIT_BLOCK)
        return aom_fail(error, EINVAL,
                        "with --slices the loop spins, and each readout begins when "
                        "the last is answered; leave out --rate and --wait");
    options->readout_us = options->readout_us ? options->readout_us : 900;
    options->rate = 0;
    options->rate_given = true;
    return 0;
}

static int settle_contest(bench_options *options, aom_error *error)
{
    if (options->socket)
        return aom_fail(error, EINVAL, "--socket goes only with --attach");
    if (options->sweep && options->size_given)
        return aom_fail(error, EINVAL, "give either --size or --sweep");
    if (options->partitions == 0)
        options->devices[options->partitions++] = default_device(options);
    int code =
        options->size_count == 0 ? bench_parse_sizes(default_sizes(options), options, error) : 0;
    if (code == 0)
        code = settle_readout(options, error);
    if (code == 0 && options->modes > 0)
        code = check_modal(options, error);
    return code != 0 ? code : check_together(options, error);
}

int bench_options_parse(int argc, char **argv, bench_options *options, aom_error *error)
{
    *options = (bench_options){.rate = 1000};
    const option *for_contest = NULL;
    int code = 0;
    for (int next = 1; code == 0 && next < argc;) {
        const option *row = find(argv[next]);
        for_contest = row && !row->observes ? row : for_contest;
        code = take_option(argc, argv, &next, options, error);
    }
    if (code != 0 || options->help || options->version)
        return code;
    if (options->json && options->csv)
        return aom_fail(error, EINVAL, "give either --json or --csv");
    if (options->attach && for_contest)
        return aom_fail(error, EINVAL, "--attach only watches a loop, so %s does not apply",
                        for_contest->name);
    return options->attach ? 0 : settle_contest(options, error);
}

/* A status in Prometheus's text format. docs/telemetry.md lists the metrics. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "ctl/fields.h"
#include "ctl/view/figures.h"

/* The histogram's bounds are these powers of two, in nanoseconds. They are among the daemon's own,
 * so no count is an estimate. */
enum {
    FIRST_OCTAVE = 10,
    LAST_OCTAVE = 30
};

typedef struct family family;
typedef void sampler(const family *it, const json_t *loop, const json_t *value);

struct family {
    const char *name, *type;
    sampler *print;
    const char *key, *member; /* of the value within a loop's status */
    const char *help;
};

/* Bytes that are not printable are spelt out, since '?' for all would merge two loops' series. */
static void print_label(const char *before, const char *name, const char *value)
{
    printf("%s%s=\"", before, name);
    while (*value) {
        int length = (int)aom_text_printable(value);
        if (length > 0)
            printf("%s%.*s", strchr("\\\"", *value) ? "\\" : "", length, value);
        else
            printf("\\\\x%02x", (unsigned char)*value);
        value += length > 0 ? length : 1;
    }
    putchar('"');
}

/* Up to the loop's label, which others may follow. */
static void begin(const family *it, const char *suffix, const json_t *loop)
{
    printf("aomatmul_%s%s", it->name, suffix);
    print_label("{", "loop", ctl_text_at(loop, "name"));
}

static void end(double value)
{
    printf("} %.15g\n", value);
}

static void labelled(const family *it, const json_t *loop, const char *label, const char *text,
                     double value)
{
    begin(it, "", loop);
    print_label(",", label, text);
    end(value);
}

static void plain(const family *it, const json_t *loop, const json_t *value)
{
    if (!json_is_number(value) && !json_is_array(value))
        return;
    begin(it, "", loop);
    end(json_is_array(value) ? (double)json_array_size(value) : json_number_value(value));
}

static void states(const family *it, const json_t *loop, const json_t *value)
{
    static const char *const names[] = {"waiting", "open", "closed", "fault", NULL};
    for (const char *const *name = names; *name; name++)
        labelled(it, loop, "state", *name,
                 json_is_string(value) && strcmp(json_string_value(value), *name) == 0);
}

static void reasons(const family *it, const json_t *loop, const json_t *value)
{
    const char *reason;
    const json_t *count;
    json_object_foreach((json_t *)value, reason, count)
        labelled(it, loop, "reason", reason, json_number_value(count));
}

static void refusals(const family *it, const json_t *loop, const json_t *value)
{
    const char *key;
    const json_t *entry;
    json_object_foreach((json_t *)value, key, entry)
        labelled(it, loop, "key", key, ctl_has(entry, "error"));
}

static void print_percentiles(const family *it, const json_t *loop, const char *stage,
                              const json_t *figures)
{
    static const char *const names[][2] = {
        {"p50", "50"}, {"p99", "99"}, {"p999", "99.9"}, {"max", "100"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        begin(it, "", loop);
        print_label(",", "stage", stage);
        print_label(",", "percentile", names[i][1]);
        end(ctl_number_at(figures, names[i][0]) / 1e6);
    }
}

static void stages(const family *it, const json_t *loop, const json_t *value)
{
    const char *stage;
    const json_t *figures;
    json_object_foreach((json_t *)value, stage, figures)
        print_percentiles(it, loop, stage, figures);
    print_percentiles(it, loop, "total", json_object_get(loop, "latency_us"));
}

static double frames_within(const json_t *buckets, double ns)
{
    double frames = 0;
    size_t i;
    const json_t *bucket;
    json_array_foreach(buckets, i, bucket)
        if (round(json_number_value(json_array_get(bucket, 0)) * 1e3) <= ns)
            frames += json_number_value(json_array_get(bucket, 1));
    return frames;
}

static void histogram(const family *it, const json_t *loop, const json_t *value)
{
    for (int octave = FIRST_OCTAVE; octave <= LAST_OCTAVE; octave++) {
        begin(it, "_bucket", loop);
        printf(",le=\"%.10g\"", ldexp(1, octave) / 1e9);
        end(frames_within(value, ldexp(1, octave)));
    }
    /* Not `frames`, which is read at another instant. */
    double all = frames_within(value, INFINITY);
    begin(it, "_bucket", loop);
    print_label(",", "le", "+Inf");
    end(all);
    begin(it, "_sum", loop);
    end(ctl_number_at(loop, "latency_sum_us") / 1e6);
    begin(it, "_count", loop);
    end(all);
}

/* clang-format off */
static const family families[] = {
    {"state", "gauge", states, "state", NULL, "1 for the state that the loop is in."},
    {"frames_total", "counter", plain, "frames", NULL, "Frames measured, open or closed."},
    {"published_total", "counter", plain, "published", NULL, "Frames answered with a command."},
    {"missed_total", "counter", plain, "missed", NULL, "Frames passed over, or late."},
    {"late_total", "counter", plain, "late", NULL, "Frames for which a rank missed its deadline."},
    {"torn_total", "counter", plain, "torn", NULL, "Frames that changed while being copied."},
    {"rejected_total", "counter", reasons, "rejections", NULL, "Frames that were not usable."},
    {"clipped_frames_total", "counter", plain, "clipped", "frames", "Commands that were clipped."},
    {"clipped_actuators", "gauge", plain, "clipped", "actuators", "Clipped in the last command."},
    {"trips_total", "counter", plain, "trips", NULL, "Openings by a trip."},
    {"stroke", "gauge", plain, "stroke", NULL, "Summed distance of the last command from the offset."},
    {"reattachments_total", "counter", plain, "streams", "reattachments", "Of the loop's streams."},
    {"counter_restarts_total", "counter", plain, "streams", "counter_restarts", "Of the input."},
    {"stream_warnings", "gauge", plain, "streams", "warnings", "What is amiss with them now."},
    {"rate_hertz", "gauge", plain, "rate_hz", NULL, "Frames in the last second."},
    {"residual_rms", "gauge", plain, "residual_rms", NULL, "RMS of the last frame's modes."},
    {"flux", "gauge", plain, "flux", NULL, "Sum of the last calibrated frame."},
    {"matrix_generation", "gauge", plain, "matrix", "generation", "One more for each new matrix."},
    {"overrides", "gauge", plain, "overrides", NULL, "Keys that differ from the configuration."},
    {"following_refused", "gauge", refusals, "following", NULL,
     "1 if the latest update of a followed stream was refused."},
    {"latency_seconds", "histogram", histogram, "histogram_us", NULL,
     "From seeing a frame to having published or measured it."},
    {"stage_latency_seconds", "gauge", stages, "stages_us", NULL,
     "Percentiles of each stage since the start."},
    {0},
};
/* clang-format on */

static void introduce(const char *name, const char *type, const char *help)
{
    printf("# HELP aomatmul_%s %s\n# TYPE aomatmul_%s %s\n", name, help, name, type);
}

void ctl_print_prometheus(const json_t *status)
{
    introduce("build_info", "gauge", "The daemon's version.");
    print_label("aomatmul_build_info{", "version", ctl_text_at(status, "version"));
    end(1);
    introduce("reload_refused", "gauge", "1 if the last reload was refused.");
    printf("aomatmul_reload_refused %d\n", ctl_has(status, "reload_error"));
    introduce("troubles", "gauge", "Faults of the stored state, and loops that are stuck.");
    printf("aomatmul_troubles %zu\n", json_array_size(json_object_get(status, "troubles")));
    for (const family *it = families; it->name; it++) {
        introduce(it->name, it->type, it->help);
        for (size_t i = 0; ctl_loop_at(status, i); i++) {
            const json_t *loop = ctl_loop_at(status, i), *value = json_object_get(loop, it->key);
            it->print(it, loop, it->member ? json_object_get(value, it->member) : value);
        }
    }
}

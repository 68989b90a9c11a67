#include "ctl/view/figures.h"

#include <string.h>

#include "array/shape.h"
#include "ctl/fields.h"
#include "kit/print.h"

static void print_state(FILE *out, const json_t *loop)
{
    kit_print(out, "%s: %s", ctl_text_at(loop, "name"), ctl_text_at(loop, "state"));
    if (*ctl_text_at(loop, "reason"))
        kit_print(out, ": %s", ctl_text_at(loop, "reason"));
    else if (strcmp(ctl_text_at(loop, "state"), "closed") == 0)
        fputs(" (publishing)", out);
    fputc('\n', out);
}

static void print_side(FILE *out, const json_t *loop, const char *role)
{
    const json_t *side = json_object_get(loop, role);
    aom_shape shape = ctl_shape_at(side, "shape");
    kit_print(out, "  %-12s%s", role, ctl_text_at(side, "stream"));
    if (ctl_has(side, "type") && shape.axes > 0)
        kit_print(out, ", %s %s", ctl_text_at(side, "type"), aom_shape_format(&shape).text);
    if (ctl_has(side, "semaphore"))
        fprintf(out, ", semaphore %lld", ctl_count_at(side, "semaphore"));
    fputc('\n', out);
}

void ctl_print_storage(FILE *out, const json_t *loop)
{
    const json_t *matrix = json_object_get(loop, "matrix");
    const char *precision = ctl_text_at(matrix, "precision");
    if (ctl_has(matrix, "storage_error") && strcmp(precision, "f32") != 0)
        kit_print(out, "; %s, storage error %.1e", precision,
                  ctl_number_at(matrix, "storage_error"));
}

static void print_matrix(FILE *out, const json_t *loop)
{
    const json_t *matrix = json_object_get(loop, "matrix"), *partition;
    long long rows = ctl_count_at(matrix, "rows"), columns = ctl_count_at(matrix, "columns");
    long long used = ctl_count_at(matrix, "columns_used");
    bool projected = ctl_has(json_object_get(loop, "settings"), "projection");
    if (rows == 0)
        fputs("  matrix      not read yet: the streams' shapes will say how", out);
    else
        fprintf(out, "  matrix      %lld %s x %lld inputs, generation %lld", rows,
                projected ? "modes" : "outputs", columns, ctl_count_at(matrix, "generation"));
    if (used > 0 && used < columns)
        fprintf(out, "; %lld inputs within the mask", used);
    ctl_print_storage(out, loop);
    fputc('\n', out);
    size_t i;
    json_array_foreach(json_object_get(loop, "partitions"), i, partition) {
        kit_print(out, "  partition   %s on %s", ctl_text_at(partition, "engine"),
                  ctl_text_at(partition, "device"));
        if (ctl_count_at(partition, "rows") > 0)
            kit_print(out, ", %lld x %lld, %s", ctl_count_at(partition, "rows"),
                      ctl_count_at(partition, "columns"), ctl_text_at(partition, "kernel"));
        if (ctl_has(partition, "core"))
            fprintf(out, ", core %lld", ctl_count_at(partition, "core"));
        if (ctl_count_at(partition, "late") > 0)
            fprintf(out, "; deadlines missed: %lld", ctl_count_at(partition, "late"));
        fputc('\n', out);
    }
}

static void print_counts(FILE *out, const json_t *loop)
{
    fprintf(out, "  rate        %.1f Hz; %lld measured so far\n", ctl_number_at(loop, "rate_hz"),
            ctl_count_at(loop, "frames"));
    fprintf(out, "  frames      %lld published, %lld missed, %lld torn, %lld rejected\n",
            ctl_count_at(loop, "published"), ctl_count_at(loop, "missed"),
            ctl_count_at(loop, "torn"), ctl_count_at(loop, "rejected"));
    const char *reason;
    const json_t *count;
    json_object_foreach(json_object_get(loop, "rejections"), reason, count) {
        if (json_integer_value(count) == 0)
            continue;
        kit_print(out, "  rejected    %lld: %s", json_integer_value(count), reason);
        fputc('\n', out);
    }
}

static void print_signal(FILE *out, const json_t *loop)
{
    const json_t *clipped = json_object_get(loop, "clipped");
    if (ctl_has(loop, "residual_rms"))
        fprintf(out, "  residual    %.4g RMS", ctl_number_at(loop, "residual_rms"));
    else
        fputs("  residual    not known", out);
    if (ctl_has(loop, "flux"))
        fprintf(out, ", flux %.6g", ctl_number_at(loop, "flux"));
    fprintf(out, "; stroke %.6g", ctl_number_at(loop, "stroke"));
    long long actuators = ctl_count_at(clipped, "actuators"),
              frames = ctl_count_at(clipped, "frames");
    fprintf(out, "\n  clipped     %lld actuator%s now, %lld frame%s so far\n", actuators,
            actuators == 1 ? "" : "s", frames, frames == 1 ? "" : "s");
}

static void print_percentiles(FILE *out, const char *name, const json_t *figures)
{
    kit_print(out, "    %-10s%9.1f %9.1f %9.1f %9.1f", name, ctl_number_at(figures, "p50"),
              ctl_number_at(figures, "p99"), ctl_number_at(figures, "p999"),
              ctl_number_at(figures, "max"));
    fputc('\n', out);
}

static void print_latency(FILE *out, const json_t *loop)
{
    fprintf(out, "  latency, us %9s %9s %9s %9s\n", "p50", "p99", "p99.9", "max");
    const char *stage;
    const json_t *figures;
    json_object_foreach(json_object_get(loop, "stages_us"), stage, figures)
        print_percentiles(out, stage, figures);
    print_percentiles(out, "total", json_object_get(loop, "latency_us"));
}

static void print_value(FILE *out, const json_t *value)
{
    if (json_is_number(value))
        fprintf(out, "%.15g", json_number_value(value));
    else if (json_is_string(value))
        kit_print(out, "%s", json_string_value(value));
    else
        fputs(json_is_true(value) ? "true" : json_is_false(value) ? "false" : "none", out);
}

static void print_overrides(FILE *out, const json_t *loop)
{
    const json_t *overrides = json_object_get(loop, "overrides"), *entry;
    size_t i;
    json_array_foreach(overrides, i, entry) {
        const char *key = json_is_string(entry) ? json_string_value(entry) : "";
        kit_print(out, "%s%s = ", i == 0 ? "  overrides   " : ", ", key);
        print_value(out, json_object_get(json_object_get(loop, "settings"), key));
    }
    if (json_array_size(overrides) > 0)
        fputc('\n', out);
}

static void print_following(FILE *out, const json_t *loop)
{
    const char *key;
    const json_t *entry;
    json_object_foreach(json_object_get(loop, "following"), key, entry) {
        kit_print(out, "  following   %s from stream %s", key, ctl_text_at(entry, "stream"));
        if (ctl_has(entry, "count"))
            fprintf(out, ", count %lld", ctl_count_at(entry, "count"));
        if (ctl_has(entry, "error"))
            kit_print(out, "; refused: %s", ctl_text_at(entry, "error"));
        fputc('\n', out);
    }
}

static void print_each(FILE *out, const char *before, const json_t *texts)
{
    size_t i;
    const json_t *text;
    json_array_foreach(texts, i, text) {
        kit_print(out, "%s%s", before, json_is_string(text) ? json_string_value(text) : "");
        fputc('\n', out);
    }
}

static void print_streams(FILE *out, const json_t *loop)
{
    const json_t *streams = json_object_get(loop, "streams");
    const json_t *last = json_object_get(streams, "last_fault");
    if (ctl_has(last, "cause")) {
        kit_print(out, "  streams     %lld reattached, %lld restarted; %.0f s ago: %s",
                  ctl_count_at(streams, "reattachments"), ctl_count_at(streams, "counter_restarts"),
                  ctl_number_at(last, "seconds_ago"), ctl_text_at(last, "cause"));
        fputc('\n', out);
    }
    print_each(out, "  warning     ", json_object_get(streams, "warnings"));
}

void ctl_print_loop(FILE *out, const json_t *loop, bool brief)
{
    print_state(out, loop);
    if (!brief) {
        print_side(out, loop, "input");
        print_side(out, loop, "output");
        print_matrix(out, loop);
    }
    print_overrides(out, loop);
    print_following(out, loop);
    print_streams(out, loop);
    print_counts(out, loop);
    if (ctl_count_at(loop, "frames") > 0) {
        print_signal(out, loop);
        print_latency(out, loop);
    }
}

void ctl_print_daemon(FILE *out, const json_t *status)
{
    print_each(out, "trouble: ", json_object_get(status, "troubles"));
    if (!ctl_has(status, "reload_error"))
        return;
    kit_print(out, "the last reload was refused: %s", ctl_text_at(status, "reload_error"));
    fputc('\n', out);
}

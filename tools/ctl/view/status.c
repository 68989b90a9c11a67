/* The status command. */
#include <stdio.h>
#include <string.h>

#include "array/json.h"
#include "array/shape.h"
#include "ctl/ctl.h"
#include "ctl/fields.h"
#include "ctl/print.h"

static void print_side(const json_t *loop, const char *role)
{
    const json_t *side = json_object_get(loop, role);
    aom_shape shape;
    ctl_print(stdout, "  %-12s%s", role, ctl_text_at(side, "stream"));
    if (*ctl_text_at(side, "type") &&
        aom_shape_from_json(json_object_get(side, "shape"), &shape, NULL) == 0)
        ctl_print(stdout, ", %s %s", ctl_text_at(side, "type"), aom_shape_format(&shape).text);
    if (json_object_get(side, "semaphore"))
        ctl_print(stdout, ", semaphore %lld", ctl_count_at(side, "semaphore"));
    putchar('\n');
}

static void print_matrix(const json_t *loop)
{
    const json_t *matrix = json_object_get(loop, "matrix"), *partition;
    if (ctl_count_at(matrix, "rows") == 0)
        puts("  matrix      not read yet: the streams' shapes will say how");
    else
        printf("  matrix      %lld outputs x %lld inputs, generation %lld\n",
               ctl_count_at(matrix, "rows"), ctl_count_at(matrix, "columns"),
               ctl_count_at(matrix, "generation"));
    size_t i;
    json_array_foreach(json_object_get(loop, "partitions"), i, partition) {
        ctl_print(stdout, "  partition   %s on %s", ctl_text_at(partition, "engine"),
                  ctl_text_at(partition, "device"));
        if (ctl_count_at(partition, "rows") > 0)
            ctl_print(stdout, ", %lld x %lld, %s", ctl_count_at(partition, "rows"),
                      ctl_count_at(partition, "columns"), ctl_text_at(partition, "kernel"));
        if (json_is_integer(json_object_get(partition, "core")))
            printf(", core %lld", ctl_count_at(partition, "core"));
        putchar('\n');
    }
}

static void print_counts(const json_t *loop)
{
    printf("  frames      %lld published, %lld missed, %lld torn, %lld rejected\n",
           ctl_count_at(loop, "frames"), ctl_count_at(loop, "missed"), ctl_count_at(loop, "torn"),
           ctl_count_at(loop, "rejected"));
    const char *reason;
    const json_t *count;
    json_object_foreach(json_object_get(loop, "rejections"), reason, count) {
        if (json_integer_value(count) == 0)
            continue;
        ctl_print(stdout, "  rejected    %lld: %s", json_integer_value(count), reason);
        putchar('\n');
    }
    const json_t *latency = json_object_get(loop, "latency_us");
    if (ctl_count_at(loop, "frames") > 0)
        printf("  latency     p50 %.1f, p99 %.1f, p99.9 %.1f, max %.1f us\n",
               ctl_number_at(latency, "p50"), ctl_number_at(latency, "p99"),
               ctl_number_at(latency, "p999"), ctl_number_at(latency, "max"));
}

static void print_loop(const json_t *loop)
{
    ctl_print(stdout, "%s: %s", ctl_text_at(loop, "name"), ctl_text_at(loop, "state"));
    if (*ctl_text_at(loop, "reason"))
        ctl_print(stdout, ": %s", ctl_text_at(loop, "reason"));
    else if (strcmp(ctl_text_at(loop, "state"), "closed") == 0)
        fputs(" (publishing)", stdout);
    putchar('\n');
    print_side(loop, "input");
    print_side(loop, "output");
    print_matrix(loop);
    print_counts(loop);
}

int ctl_status(ctl_session *session, char **words, aom_error *error)
{
    json_t *status = NULL, *loop;
    int code = ctl_fetch_status(session, words[0], &status, error);
    size_t i;
    if (code == 0 && session->json)
        ctl_print_json(status);
    else
        json_array_foreach(json_object_get(status, "loops"), i, loop)
            print_loop(loop);
    json_decref(status);
    return code;
}

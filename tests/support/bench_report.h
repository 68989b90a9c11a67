/* Running aomatmul-bench, and reading its JSON. What is absent fails the test. */
#ifndef TESTS_SUPPORT_BENCH_REPORT_H
#define TESTS_SUPPORT_BENCH_REPORT_H

#include "support/rigged.h"

#include <jansson.h>

#define BENCH(...) RIG_ARGV("aomatmul-bench", __VA_ARGS__)
#define SMALL "--size", "37x101", "--devices", "cpu"

static inline json_t *report_of(const char *const *argv, int status)
{
    rig_output output = rigged_run(argv, status);
    json_t *report = json_loads(output.out, 0, NULL);
    if (!report)
        fail_because("not JSON: %s", output.out);
    rig_output_free(&output);
    return report;
}

static inline double number(const json_t *object, const char *key)
{
    if (!json_is_number(json_object_get(object, key)))
        fail_because("no number \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

static inline const char *text(const json_t *object, const char *key)
{
    if (!json_is_string(json_object_get(object, key)))
        fail_because("no string \"%s\"", key);
    return json_string_value(json_object_get(object, key));
}

static inline json_t *item(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

#endif

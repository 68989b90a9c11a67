#include "loop/tally.h"

#include <stdbool.h>

const char *const aom_outcome_names[AOM_OUTCOMES] = {
    [AOM_PUBLISHED] = "published",
    [AOM_TORN] = "torn",
    [AOM_INPUT_NOT_FINITE] = "input_not_finite",
    [AOM_RESULT_NOT_FINITE] = "result_not_finite",
    [AOM_GATE_TIMEOUT] = "gate_timeout",
    [AOM_NO_STREAM] = "no_stream",
    [AOM_DEVICE_FAILED] = "device_failed",
    [AOM_STOPPED] = "stopped",
};

static bool is_rejection(int outcome)
{
    return outcome != AOM_PUBLISHED && outcome != AOM_TORN;
}

uint64_t aom_tally_rejected(const aom_tally *tally)
{
    uint64_t sum = 0;
    for (int outcome = 0; outcome < AOM_OUTCOMES; outcome++)
        sum += is_rejection(outcome) ? tally->outcome[outcome] : 0;
    return sum;
}

static double microseconds(const aom_histogram *histogram, double fraction)
{
    return (double)aom_histogram_quantile(histogram, fraction) / 1000;
}

static json_t *percentiles(const aom_histogram *histogram)
{
    return json_pack("{s:f, s:f, s:f, s:f}", "p50", microseconds(histogram, 0.5), "p99",
                     microseconds(histogram, 0.99), "p999", microseconds(histogram, 0.999), "max",
                     microseconds(histogram, 1));
}

static void put_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)(count & INT64_MAX)));
}

void aom_tally_report(const aom_tally *tally, json_t *status)
{
    put_count(status, "frames", tally->outcome[AOM_PUBLISHED]);
    put_count(status, "missed", tally->missed);
    put_count(status, "torn", tally->outcome[AOM_TORN]);
    put_count(status, "rejected", aom_tally_rejected(tally));
    json_t *reasons = json_object();
    for (int outcome = 0; outcome < AOM_OUTCOMES; outcome++)
        if (is_rejection(outcome))
            put_count(reasons, aom_outcome_names[outcome], tally->outcome[outcome]);
    json_object_set_new(status, "rejections", reasons);
    json_object_set_new(status, "latency_us", percentiles(&tally->latency));
}

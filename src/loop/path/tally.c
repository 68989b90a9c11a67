#include "loop/path/tally.h"

#include <stdbool.h>

#include "base/clock.h"

static const char *const outcome_names[AOM_OUTCOMES] = {
    [AOM_PUBLISHED] = "published",
    [AOM_TORN] = "torn",
    [AOM_INPUT_NOT_FINITE] = "input_not_finite",
    [AOM_RESULT_NOT_FINITE] = "result_not_finite",
    [AOM_GATE_TIMEOUT] = "gate_timeout",
    [AOM_NO_STREAM] = "no_stream",
    [AOM_DEVICE_FAILED] = "device_failed",
    [AOM_STOPPED] = "stopped",
    [AOM_OPEN] = "open",
    [AOM_NO_FLUX] = "no_flux",
    [AOM_TRIPPED] = "tripped",
};

static bool is_rejection(int outcome)
{
    return outcome != AOM_PUBLISHED && outcome != AOM_TORN && outcome != AOM_OPEN &&
           outcome != AOM_LATE;
}

uint64_t aom_tally_rejected(const aom_tally *tally)
{
    uint64_t sum = 0;
    for (int outcome = 0; outcome < AOM_OUTCOMES; outcome++)
        sum += is_rejection(outcome) ? tally->outcome[outcome] : 0;
    return sum;
}

void aom_rate_update(aom_rate *rate, const aom_tally *tally)
{
    uint64_t frames = 0;
    for (int outcome = 0; outcome < AOM_OUTCOMES; outcome++)
        frames += tally->outcome[outcome];
    int64_t last = tally->last_start, span = last - rate->since;
    bool first = rate->hz == 0 && span >= 50 * AOM_MS;
    if (rate->since != 0 && (first || span >= AOM_SECOND))
        rate->hz = (double)(frames - rate->frames) * AOM_SECOND / (double)span;
    if (rate->since == 0 || first || span >= AOM_SECOND)
        *rate = (aom_rate){rate->hz, frames, last};
    double silence = (double)(aom_now() - last) / AOM_SECOND;
    if (rate->hz > 0 && silence > 1 && silence > 3 / rate->hz)
        *rate = (aom_rate){0, frames, last};
    /* The interval across a pause says little about a camera that has started again. */
    else if (rate->hz > 0 && (double)(frames - rate->frames) > 4 + 4 * rate->hz)
        rate->hz = 0;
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

static json_t *coarse_histogram(const aom_histogram *histogram)
{
    json_t *buckets = json_array();
    int64_t bound;
    uint64_t count;
    for (int i = 0; aom_histogram_coarse(histogram, i, &bound, &count); i++)
        if (count > 0)
            json_array_append_new(buckets,
                                  json_pack("[f, I]", (double)bound / 1000, (json_int_t)count));
    return buckets;
}

static void report_latency(const aom_tally *tally, json_t *status)
{
    static const char *const names[] = {"calibrate", "multiply", "control", "publish"};
    json_t *stages = json_object();
    for (int stage = 0; stage < AOM_TIMED_STAGES; stage++)
        json_object_set_new(stages, names[stage], percentiles(&tally->stage[stage]));
    json_object_set_new(status, "latency_us", percentiles(&tally->latency));
    json_object_set_new(status, "stages_us", stages);
    json_object_set_new(status, "histogram_us", coarse_histogram(&tally->latency));
    json_object_set_new(status, "latency_sum_us", json_real((double)tally->latency.sum / 1000));
}

void aom_tally_report(const aom_tally *tally, bool with_flux, json_t *status)
{
    uint64_t published = tally->outcome[AOM_PUBLISHED];
    put_count(status, "frames", published + tally->outcome[AOM_OPEN]);
    put_count(status, "published", published);
    put_count(status, "read_in_place", tally->in_place);
    put_count(status, "missed", tally->missed + tally->outcome[AOM_LATE]);
    put_count(status, "late", tally->outcome[AOM_LATE]);
    put_count(status, "torn", tally->outcome[AOM_TORN]);
    put_count(status, "rejected", aom_tally_rejected(tally));
    put_count(status, "trips", tally->trips);
    json_t *reasons = json_object(), *clipped = json_object();
    for (int outcome = 0; outcome < AOM_OUTCOMES; outcome++)
        if (is_rejection(outcome))
            put_count(reasons, outcome_names[outcome], tally->outcome[outcome]);
    json_object_set_new(status, "rejections", reasons);
    put_count(clipped, "actuators", tally->clipped);
    put_count(clipped, "frames", tally->clipped_frames);
    json_object_set_new(status, "clipped", clipped);
    json_t *readouts = json_object();
    put_count(readouts, "early", tally->early);
    put_count(readouts, "abandoned", tally->abandoned);
    json_object_set_new(status, "readouts", readouts);
    json_object_set_new(status, "residual_rms", json_real(tally->residual));
    json_object_set_new(status, "stroke", json_real(tally->stroke));
    json_object_set_new(status, "flux", with_flux ? json_real(tally->flux) : json_null());
    report_latency(tally, status);
}

#include "bench/figures.h"

#include <math.h>

#include "base/clock.h"
#include "rig/latency.h"

enum {
    /* From one point of the tail to the next lies one in so many of the slower answers. */
    TAIL_STEP = 12
};

static const struct {
    const char *key;
    size_t per_mille;
} percentiles[] = {
    {"min_us", 0}, {"p50_us", 500}, {"p99_us", 990}, {"p999_us", 999}, {"max_us", 1000},
};

static double microseconds(const bench_latencies *latencies, size_t index)
{
    return (double)latencies->sorted[index] / AOM_US;
}

/* [microseconds, the share of frames that took at least as long], densest towards the slowest. */
static json_t *tail(const bench_latencies *latencies)
{
    json_t *points = json_array();
    size_t frames = latencies->answered + latencies->missed;
    for (size_t i = 0; i < latencies->answered; i += 1 + (latencies->answered - 1 - i) / TAIL_STEP)
        json_array_append_new(points, json_pack("[f, f]", microseconds(latencies, i),
                                                (double)(frames - i) / (double)frames));
    return points;
}

void bench_figures_add(json_t *result, const bench_latencies *latencies)
{
    size_t answered = latencies->answered, frames = answered + latencies->missed;
    double slowest = answered > 0 ? microseconds(latencies, answered - 1) : 0;
    json_t *bounds = json_array();
    for (size_t i = 0; i < sizeof percentiles / sizeof *percentiles; i++) {
        double value = rig_percentile(latencies->sorted, answered, latencies->missed,
                                      percentiles[i].per_mille);
        json_object_set_new(result, percentiles[i].key, json_real(fmin(value, slowest)));
        if (isinf(value))
            json_array_append_new(bounds, json_string(percentiles[i].key));
    }
    json_object_set_new(result, "lower_bounds", bounds);
    json_object_set_new(result, "frames", json_integer((json_int_t)frames));
    json_object_set_new(result, "missed", json_integer((json_int_t)latencies->missed));
    json_object_set_new(result, "tail", tail(latencies));
}

/* The latency histogram. */
#include <math.h>

#include "ctl/view/panels.h"

enum {
    STEPS = 4, /* the daemon's buckets to an octave */
    MOST_ROWS = 64,
    LABELS = 22, /* the columns beside a bar */
};

/* Buckets are numbered as if their bounds were evenly spaced in the logarithm, which is near
 * enough to tell each from the next. */
static int place_of(const json_t *bucket)
{
    return (int)lround(STEPS * log2(fmax(json_number_value(json_array_get(bucket, 0)) * 1e3, 1)));
}

static double bound_of(int place)
{
    return ldexp(1 + (double)(place % STEPS) / STEPS, place / STEPS) / 1e3;
}

/* The scale is logarithmic, since the few slow frames are the ones that matter. */
static void draw_bar(const ctl_panel *panel, long long frames, long long most)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double length = fmax(panel->columns - LABELS, 1) * log1p((double)frames) / log1p((double)most);
    int whole = (int)(panel->graphic ? length : ceil(length));
    for (int i = 0; i < whole; i++)
        fputs(panel->graphic ? "█" : "#", panel->out);
    if (panel->graphic)
        fputs(eighths[(int)((length - whole) * 8)], panel->out);
}

void ctl_draw_histogram(const ctl_panel *panel, const json_t *loop)
{
    const json_t *buckets = json_object_get(loop, "histogram_us"), *bucket;
    size_t count = json_array_size(buckets), i;
    if (count == 0) {
        fputs("latency: no frames yet\n", panel->out);
        return;
    }
    int room = (int)fmax(1, fmin(panel->rows - 1, MOST_ROWS));
    int first = place_of(json_array_get(buckets, 0));
    int span = place_of(json_array_get(buckets, count - 1)) - first + 1;
    int joined = (span + room - 1) / room, rows = (span + joined - 1) / joined;
    long long frames[MOST_ROWS] = {0}, most = 1;
    json_array_foreach(buckets, i, bucket) {
        long long *row = &frames[(place_of(bucket) - first) / joined];
        *row += json_integer_value(json_array_get(bucket, 1));
        most = *row > most ? *row : most;
    }
    fprintf(panel->out, "%9s %10s (log scale)\n", "up to, us", "frames");
    for (int row = 0; row < rows; row++) {
        fprintf(panel->out, "%9.1f %10lld ", bound_of(first + (row + 1) * joined - 1), frames[row]);
        draw_bar(panel, frames[row], most);
        fputc('\n', panel->out);
    }
}

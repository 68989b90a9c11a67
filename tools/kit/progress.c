#include "kit/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    BAR = 24,
    USUAL_COLUMNS = 80,
};

#define REDRAW (100 * AOM_MS)

/* A line that wrapped could not be drawn over. */
static int usable_columns(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS) - 1;
}

static void draw_bar(const kit_progress *meter, aom_progress progress, double share)
{
    char bar[BAR + 1] = "", left[48] = "", line[256];
    for (int i = 0; i < BAR; i++)
        bar[i] = i < share * BAR ? '#' : '.';
    double seconds = (double)(meter->shown - meter->began) / AOM_SECOND;
    if (seconds >= 1 && progress.done > meter->first)
        snprintf(left, sizeof left, ", %.0f s left",
                 ceil(seconds * (double)(progress.total - progress.done) /
                      (double)(progress.done - meter->first)));
    snprintf(line, sizeof line, "%s [%s] %" PRId64 " of %" PRId64 "%s", meter->label, bar,
             progress.done, progress.total, left);
    fprintf(stderr, "\r%.*s\033[K", usable_columns(), line);
}

void kit_progress_show(kit_progress *meter, aom_progress progress)
{
    int64_t now = aom_now();
    double share = progress.total > 0 ? fmin((double)progress.done / (double)progress.total, 1) : 0;
    bool first = meter->began == 0;
    if (first) {
        meter->began = now;
        meter->first = progress.done;
        meter->bar = isatty(STDERR_FILENO);
    }
    if (meter->bar && (first || now - meter->shown >= REDRAW)) {
        meter->shown = now;
        draw_bar(meter, progress, share);
    } else if (!meter->bar && (first || (int)(share * 10) > meter->tenths)) {
        meter->tenths = (int)(share * 10);
        fprintf(stderr, "%s: %" PRId64 " of %" PRId64 "\n", meter->label, progress.done,
                progress.total);
    }
}

void kit_progress_end(kit_progress *meter)
{
    if (meter->bar)
        fputs("\r\033[K", stderr);
    meter->bar = false;
}

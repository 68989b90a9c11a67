/* The picture of the mirror. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "ctl/fields.h"
#include "ctl/view/panels.h"
#include "kit/print.h"
#include "stream/inspect.h"

#define READ_TIMEOUT (20 * AOM_MS)

enum {
    CAPTIONS = 2,
    MOST_ZOOM = 4,
};

typedef struct picture {
    float *values;
    size_t count, width, height; /* the last row may be short */
    bool folded;
    size_t across, down; /* dots, of which a character holds two, one above the other */
    double least, most, rms;
    size_t not_finite;
} picture;

/* It is opened anew each time, so a stream that was replaced needs no care. */
static int read_stream(const char *shm_dir, const char *name, picture *it, aom_error *error)
{
    aom_stream *stream;
    int code = aom_stream_open_read_only(shm_dir, name, &stream, error);
    if (code != 0)
        return code;
    const aom_stream_info *info = aom_stream_describe(stream);
    it->count = info->frame_pixels;
    it->width = info->frame_shape.length[info->frame_shape.axes - 1];
    if (info->type != AOM_FLOAT32)
        code = aom_fail(error, EINVAL, "stream \"%s\" is not float32", name);
    else if (!(it->values = calloc(it->count, sizeof *it->values)))
        code = aom_fail_memory(error);
    else
        code = aom_stream_read(stream, it->values, NULL, READ_TIMEOUT, error);
    aom_stream_close(stream);
    return code;
}

static void measure(picture *it)
{
    double squares = 0;
    it->least = it->most = NAN;
    for (size_t i = 0; i < it->count; i++) {
        double value = it->values[i];
        it->not_finite += !isfinite(value);
        if (!isfinite(value))
            continue;
        it->least = fmin(it->least, value);
        it->most = fmax(it->most, value);
        squares += value * value;
    }
    it->rms = sqrt(squares / fmax((double)(it->count - it->not_finite), 1));
}

/* A flat stream says nothing of where its actuators are, so it is folded into a square. */
static void lay_out(picture *it, const ctl_panel *panel)
{
    it->folded = it->count > 1 && (it->width == 1 || it->width == it->count);
    if (it->folded)
        it->width = (size_t)ceil(sqrt((double)it->count));
    it->height = (it->count + it->width - 1) / it->width;
    double zoom =
        fmin(panel->columns / (double)it->width, 2 * (panel->rows - CAPTIONS) / (double)it->height);
    if (zoom >= 1)
        zoom = fmin(floor(zoom), panel->graphic ? MOST_ZOOM : 2);
    it->across = (size_t)fmax(1, zoom * (double)it->width);
    it->down = (size_t)fmax(1, zoom * (double)it->height);
}

/* What `dots` dots from (x, y) downwards cover, from -1 to 1; NaN for nothing. Of several
 * actuators the one that stands out most is shown, so that shrinking hides no runaway. */
static double level_at(const picture *it, size_t x, size_t y, size_t dots)
{
    size_t left = x * it->width / it->across, right = (x + 1) * it->width / it->across;
    size_t top = y * it->height / it->down, bottom = (y + dots) * it->height / it->down;
    double middle = (it->least + it->most) / 2, half = (it->most - it->least) / 2, level = NAN;
    for (size_t row = top; row == top || row < bottom; row++)
        for (size_t column = left; column == left || column < right; column++) {
            size_t i = row * it->width + column;
            if (i >= it->count || !isfinite(it->values[i]))
                continue;
            double here = half > 0 ? (it->values[i] - middle) / half : 0;
            level = fabs(level) >= fabs(here) ? level : here;
        }
    return level;
}

static int shade_of(double level, int shades)
{
    return (int)fmax(0, fmin(shades - 1, (level + 1) / 2 * shades));
}

/* Blue through white to red, among the 256 colours. */
static int colour_of(double level)
{
    static const int colours[] = {19,  20,  27,  33,  75,  117, 153, 255,
                                  224, 217, 210, 203, 196, 160, 124};
    return colours[shade_of(level, sizeof colours / sizeof *colours)];
}

static void draw_cell(const ctl_panel *panel, const picture *it, size_t x, size_t y)
{
    static const char ramp[] = ".:-=+*#%@";
    if (!panel->graphic) {
        double level = level_at(it, x, y, 2);
        fputc(isnan(level) ? ' ' : ramp[shade_of(level, sizeof ramp - 1)], panel->out);
        return;
    }
    double upper = level_at(it, x, y, 1), lower = level_at(it, x, y + 1, 1);
    if (isnan(upper) && isnan(lower))
        fputs("\033[0m ", panel->out);
    else if (isnan(upper) || isnan(lower))
        fprintf(panel->out, "\033[0;38;5;%dm%s", colour_of(fmax(upper, lower)),
                isnan(lower) ? "▀" : "▄");
    else
        fprintf(panel->out, "\033[38;5;%d;48;5;%dm▀", colour_of(upper), colour_of(lower));
}

static void draw(const ctl_panel *panel, const char *name, picture *it)
{
    measure(it);
    lay_out(it, panel);
    kit_print(panel->out, "mirror %s", name);
    if (it->folded)
        fprintf(panel->out, ", %zu in rows of %zu", it->count, it->width);
    if (it->not_finite > 0)
        fprintf(panel->out, ", %zu not finite", it->not_finite);
    fprintf(panel->out, "\n%s %.3g to %s %.3g, RMS %.3g\n", panel->graphic ? "blue" : ".",
            it->least, panel->graphic ? "red" : "@", it->most, it->rms);
    for (size_t y = 0; y < it->down; y += 2) {
        for (size_t x = 0; x < it->across; x++)
            draw_cell(panel, it, x, y);
        fputs(panel->graphic ? "\033[0m\n" : "\n", panel->out);
    }
}

void ctl_draw_mirror(const ctl_panel *panel, const char *shm_dir, const json_t *loop)
{
    const char *name = ctl_text_at(json_object_get(loop, "output"), "stream");
    picture it = {0};
    aom_error error;
    if (read_stream(shm_dir, name, &it, &error) == 0) {
        draw(panel, name, &it);
    } else {
        kit_print(panel->out, "no picture: %s", error.message);
        fputc('\n', panel->out);
    }
    free(it.values);
}

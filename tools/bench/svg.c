#include "bench/svg.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/fields.h"

enum {
    WIDTH = 900,
    LEFT = 80,
    RIGHT = 870,
    TOP = 76,
    BOTTOM = 436,
    LEGEND = 506,
    LINE = 20,
};

/* Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "8 4", "10 3 2 3", "2 3"};

typedef struct plot {
    FILE *file;
    const json_t *report;
    double fastest, slowest; /* the ends of the horizontal axis, in microseconds */
    int decades;             /* of the vertical one */
    size_t curves;
} plot;

static const json_t *curve_at(const plot *self, size_t index)
{
    size_t results = json_array_size(json_object_get(self->report, "results"));
    return index < results ? bench_item(self->report, "results", index)
                           : bench_item(self->report, "jitter", index - results);
}

static void fit_axes(plot *self)
{
    double fastest = INFINITY, slowest = 0, frames = 10;
    for (const json_t *curve; (curve = curve_at(self, self->curves)); self->curves++) {
        fastest = fmin(fastest, bench_number(curve, "min_us"));
        slowest = fmax(slowest, bench_number(curve, "max_us"));
        frames = fmax(frames, bench_number(curve, "frames"));
    }
    self->fastest = fmax(fastest, 0.01) / 1.3;
    self->slowest = fmax(slowest * 1.3, self->fastest * 10);
    self->decades = (int)ceil(log10(frames));
}

static double x_of(const plot *self, double latency)
{
    return LEFT + (RIGHT - LEFT) * log(fmax(latency / self->fastest, 1)) /
                      log(self->slowest / self->fastest);
}

static double y_of(const plot *self, double share)
{
    return TOP - (BOTTOM - TOP) * log10(share) / self->decades;
}

static void write_escaped(const plot *self, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(self->file, "&#%d;", *text);
        else
            fputc(*text, self->file);
    }
}

static void draw_titles(const plot *self)
{
    FILE *file = self->file;
    fprintf(file, "<text x='%d' y='30' font-size='17' font-weight='bold'>Latency ", LEFT);
    write_escaped(self, bench_text(self->report, "measures"));
    fprintf(file, "</text>\n<text x='%d' y='54' fill='#555'>", LEFT);
    const char *device, *separator = "";
    json_t *model, *hardware = json_object_get(self->report, "hardware");
    json_object_foreach(hardware, device, model) {
        fprintf(file, "%s%s: ", separator, device);
        write_escaped(self, json_string_value(model));
        separator = "; ";
    }
    fprintf(file,
            "</text>\n<text x='%d' y='%d' text-anchor='middle'>microseconds</text>\n"
            "<text transform='translate(18 %d) rotate(-90)' text-anchor='middle'>"
            "share of frames that took at least this long</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 40, (TOP + BOTTOM) / 2);
}

static void draw_grid(const plot *self)
{
    static const int steps[] = {1, 2, 5};
    for (int power = (int)floor(log10(self->fastest)); pow(10, power) < self->slowest; power++) {
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
            double latency = steps[i] * pow(10, power), x = x_of(self, latency);
            if (latency >= self->fastest && latency <= self->slowest)
                fprintf(self->file,
                        "<path d='M%.1f %dV%d' stroke='#e2e2e2'/>"
                        "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                        x, TOP, BOTTOM, x, BOTTOM + 18, latency);
        }
    }
    for (int decade = 0; decade <= self->decades; decade++) {
        double share = pow(10, -decade), y = y_of(self, share);
        fprintf(self->file,
                "<path d='M%d %.1fH%d' stroke='#e2e2e2'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%g%%</text>\n",
                LEFT, y, RIGHT, LEFT - 6, y + 4, 100 * share);
    }
    fprintf(self->file, "<path d='M%d %dV%dH%d' fill='none' stroke='#555'/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
}

static bool is_same_size(const json_t *one, const json_t *other)
{
    return json_equal(json_object_get(one, "rows"), json_object_get(other, "rows")) &&
           json_equal(json_object_get(one, "columns"), json_object_get(other, "columns"));
}

/* One size: a colour for each engine. Several: a colour for each size, a dash for each engine. */
static void begin_stroke(const plot *self, size_t index)
{
    const json_t *curve = curve_at(self, index);
    size_t engine = 0, first = index, size = 0, sizes = 1;
    for (size_t i = index; i-- > 0;) {
        if (is_same_size(curve_at(self, i), curve)) {
            engine++;
            first = i;
        }
    }
    for (size_t i = 1; i < self->curves; i++) {
        bool another = !is_same_size(curve_at(self, i), curve_at(self, i - 1));
        sizes += another;
        size += another && i <= first;
    }
    fprintf(self->file, "<path fill='none' stroke-width='2' stroke='%s' stroke-dasharray='%s' ",
            colours[(sizes > 1 ? size : engine) % (sizeof colours / sizeof *colours)],
            dashes[(sizes > 1 ? engine : 0) % (sizeof dashes / sizeof *dashes)]);
}

/* Frames with no answer keep the curve from ending: it runs on level to the right edge. */
static void draw_curve(const plot *self, size_t index)
{
    const json_t *curve = curve_at(self, index), *point;
    begin_stroke(self, index);
    fputs("class='curve' d='", self->file);
    size_t points = 0;
    for (; (point = bench_item(curve, "tail", points)); points++)
        fprintf(self->file, "%c%.1f %.1f", points == 0 ? 'M' : 'L',
                x_of(self, json_number_value(json_array_get(point, 0))),
                y_of(self, json_number_value(json_array_get(point, 1))));
    double missed = bench_number(curve, "missed") / bench_number(curve, "frames");
    if (points > 0 && missed > 0)
        fprintf(self->file, "V%.1fH%d", y_of(self, missed), RIGHT);
    else if (points > 0)
        fprintf(self->file, "V%d", BOTTOM);
    fputs("'/>\n", self->file);
}

static void draw_legend(const plot *self, size_t index)
{
    const json_t *curve = curve_at(self, index);
    int y = LEGEND + (int)index * LINE;
    begin_stroke(self, index);
    fprintf(self->file, "d='M%d %dh36'/><text x='%d' y='%d'>%.0f x %.0f, ", LEFT, y - 4, LEFT + 44,
            y, bench_number(curve, "rows"), bench_number(curve, "columns"));
    if (bench_number(curve, "modes") > 0)
        fprintf(self->file, "whole loop of %.0f modes, ", bench_number(curve, "modes"));
    write_escaped(self, bench_text(curve, "engine"));
    fprintf(self->file, " %s (", bench_text(curve, "precision"));
    write_escaped(self, bench_text(curve, "kernel"));
    fprintf(self->file, "): %.0f frames at %.0f Hz, %.0f missed</text>\n",
            bench_number(curve, "frames"), bench_number(curve, "rate_hz"),
            bench_number(curve, "missed"));
}

static void draw(FILE *file, const json_t *report)
{
    plot self = {.file = file, .report = report};
    fit_axes(&self);
    int height = LEGEND + (int)self.curves * LINE;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, height, WIDTH, height);
    draw_titles(&self);
    draw_grid(&self);
    for (size_t i = 0; i < self.curves; i++) {
        draw_curve(&self, i);
        draw_legend(&self, i);
    }
    fputs("</svg>\n", file);
}

int bench_svg_check(const char *path, aom_error *error)
{
    FILE *file = fopen(path, "wxe");
    if (file)
        unlink(path);
    else if (errno == EEXIST)
        file = fopen(path, "ae");
    if (!file)
        return aom_fail_system(error, errno, "cannot create %s", path);
    fclose(file);
    return 0;
}

int bench_svg_save(const char *path, const json_t *report, aom_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return aom_fail_system(error, errno, "cannot create %s", path);
    draw(file, report);
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return aom_fail_system(error, errno, "cannot write %s", path);
    return 0;
}

#include "recon/spectrum.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/files.h"

enum {
    WIDTH = 800,
    HEIGHT = 500,
    LEFT = 76,
    RIGHT = 776,
    TOP = 72,
    BOTTOM = 444,
};

typedef struct plot {
    FILE *file;
    const aom_inversion *result;
    const double *values;
    size_t count;
    int decades;
} plot;

static double x_of(const plot *self, double number)
{
    return LEFT + (RIGHT - LEFT) * number / (double)(self->count + 1);
}

/* What is under the axis lies on it. */
static double y_of(const plot *self, double share)
{
    return TOP + (BOTTOM - TOP) * fmin(-log10(share) / self->decades, 1);
}

static void draw_grid(const plot *self)
{
    for (int decade = 0; decade <= self->decades; decade++) {
        double share = pow(10, -decade), y = y_of(self, share);
        fprintf(self->file,
                "<path d='M%d %.1fH%d' stroke='#e2e2e2'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                LEFT, y, RIGHT, LEFT - 6, y + 4, share);
    }
    size_t step = 1;
    for (int turn = 0; self->count > 10 * step; turn++)
        step = turn % 3 == 1 ? step * 5 / 2 : step * 2;
    for (size_t number = step; number <= self->count; number += step) {
        double x = x_of(self, (double)number);
        fprintf(self->file,
                "<path d='M%.1f %dV%d' stroke='#e2e2e2'/>"
                "<text x='%.1f' y='%d' text-anchor='middle'>%zu</text>\n",
                x, TOP, BOTTOM, x, BOTTOM + 18, number);
    }
    fprintf(self->file, "<path d='M%d %dV%dH%d' fill='none' stroke='#555'/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
}

static void draw_values(const plot *self, size_t first, size_t end, const char *kind,
                        const char *colour)
{
    if (first == end)
        return;
    fprintf(self->file, "<path class='%s' stroke='%s' stroke-width='4' stroke-linecap='round' d='",
            kind, colour);
    for (size_t i = first; i < end; i++)
        fprintf(self->file, "M%.1f %.1fh0", x_of(self, (double)i + 1),
                y_of(self, self->values[i] / self->values[0]));
    fputs("'/>\n", self->file);
}

static void draw(const plot *self)
{
    const aom_inversion *result = self->result;
    fprintf(self->file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='30' font-size='17' font-weight='bold'>Singular values</text>\n"
            "<text x='%d' y='54' fill='#555'>rank %zu of %zu; <tspan fill='#0072b2'>%zu kept"
            "</tspan>, <tspan fill='#d55e00'>%zu dropped</tspan>; condition number %.4g; "
            "the largest is %.4g</text>\n"
            "<text x='%d' y='%d' text-anchor='middle'>mode</text>\n"
            "<text transform='translate(18 %d) rotate(-90)' text-anchor='middle'>"
            "share of the largest</text>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT, LEFT, LEFT, result->rank, result->unknowns, result->kept,
            self->count - result->kept, result->condition, self->values[0], (LEFT + RIGHT) / 2,
            BOTTOM + 40, (TOP + BOTTOM) / 2);
    draw_grid(self);
    draw_values(self, 0, result->kept, "kept", "#0072b2");
    draw_values(self, result->kept, self->count, "dropped", "#d55e00");
    fputs("</svg>\n", self->file);
}

int recon_spectrum_save(const char *path, const aom_inversion *result, aom_error *error)
{
    char *text = NULL;
    size_t size = 0;
    plot self = {.file = open_memstream(&text, &size),
                 .result = result,
                 .values = result->singular_values.data,
                 .count = result->singular_values.shape.length[0]};
    if (!self.file)
        return aom_fail_memory(error);
    /* Under 1e-8 there may be rounding alone. */
    self.decades = (int)fmin(floor(log10(self.values[0] / self.values[self.count - 1])) + 1, 8);
    draw(&self);
    bool failed = ferror(self.file);
    int code = fclose(self.file) != 0 || failed ? aom_fail_memory(error)
                                                : aom_file_replace(path, text, error);
    free(text);
    return code;
}

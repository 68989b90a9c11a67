#include "demo/fringe/plot.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WIDTH = 900,
    HEIGHT = 640,
    LEFT = 70,
    RIGHT = 875,
    PANEL = 220,
    UPPER = 70,
    LOWER = 365,
    INSET = 190, /* the width of the panel that shows the jump */
    GAP = 55,
    BEFORE_JUMP = 10,
    AFTER_JUMP = 30,
};

/* Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const colours[DEMO_TELESCOPES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7"};

typedef struct panel {
    FILE *file;
    const demo_pistons *pistons;
    size_t first, last, tick; /* frames */
    int left, right, top;
    double reach; /* each way, in micrometres */
} panel;

double demo_pistons_rms(const demo_pistons *pistons, size_t first, size_t end)
{
    double squares = 0;
    for (size_t frame = first; frame < end; frame++)
        for (size_t a = 0; a < DEMO_TELESCOPES; a++)
            squares += pistons->at[frame][a] * pistons->at[frame][a];
    return sqrt(squares / (double)((end - first) * DEMO_TELESCOPES));
}

static double x_of(const panel *self, size_t frame)
{
    return self->left + (self->right - self->left) * (double)(frame - self->first) /
                            (double)(self->last - self->first);
}

/* What is off the scale runs along its edge. */
static double y_of(const panel *self, double piston)
{
    return self->top + PANEL / 2.0 * (1 - fmax(-1, fmin(piston / self->reach, 1)));
}

/* Twice a round number, and no less than `least`. */
static double round_reach(double least)
{
    static const double steps[] = {1, 2, 3, 4, 6, 8};
    double decade = pow(10, floor(log10(fmax(least, 1e-3))));
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (steps[i] * decade >= least)
            return steps[i] * decade;
    return 10 * decade;
}

static double largest(const panel *self)
{
    double most = 0;
    for (size_t frame = self->first; frame <= self->last && frame < DEMO_FRAMES; frame++)
        for (size_t a = 0; a < DEMO_TELESCOPES; a++)
            most = fmax(most, fabs(self->pistons->at[frame][a]));
    return most;
}

static void draw_axes(const panel *self)
{
    int bottom = self->top + PANEL;
    for (int half = -2; half <= 2; half++) {
        double piston = half * self->reach / 2, y = y_of(self, piston);
        fprintf(self->file,
                "<path d='M%d %.1fH%d' stroke='#e2e2e2'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                self->left, y, self->right, self->left - 6, y + 4, piston);
    }
    for (size_t frame = self->first; frame <= self->last; frame += self->tick)
        fprintf(self->file,
                "<path d='M%.1f %dV%d' stroke='#e2e2e2'/>"
                "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                x_of(self, frame), self->top, bottom, x_of(self, frame), bottom + 16,
                (double)frame / DEMO_RATE);
    fprintf(self->file, "<text x='%d' y='%d' text-anchor='middle'>seconds</text>\n",
            (self->left + self->right) / 2, bottom + 34);
    if (self->left == LEFT)
        fprintf(self->file,
                "<text transform='translate(22 %d) rotate(-90)' text-anchor='middle'>"
                "piston, micrometres</text>\n",
                self->top + PANEL / 2);
}

static void draw_panel(const panel *self, const char *title)
{
    fprintf(self->file, "<text x='%d' y='%d' font-size='14' font-weight='bold'>%s</text>\n",
            self->left, self->top - 10, title);
    draw_axes(self);
    for (size_t a = 0; a < DEMO_TELESCOPES; a++) {
        fprintf(self->file, "<polyline fill='none' stroke='%s' stroke-linejoin='round' points='",
                colours[a]);
        for (size_t frame = self->first; frame <= self->last && frame < DEMO_FRAMES; frame++)
            fprintf(self->file, "%.1f,%.1f ", x_of(self, frame),
                    y_of(self, self->pistons->at[frame][a]));
        fputs("'/>\n", self->file);
    }
}

static void draw_head(FILE *file)
{
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='28' font-size='17' font-weight='bold'>Fringe tracking on a binary "
            "star, at %g micrometres</text>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT, LEFT, DEMO_WAVELENGTH);
    for (int a = 0; a < DEMO_TELESCOPES; a++) {
        int x = RIGHT - 105 * (DEMO_TELESCOPES - a);
        fprintf(file,
                "<path d='M%d %dh20' stroke='%s' stroke-width='3'/>"
                "<text x='%d' y='%d'>telescope %d</text>\n",
                x, UPPER - 14, colours[a], x + 25, UPPER - 10, a + 1);
    }
}

static void draw(FILE *file, const demo_pistons *open, const demo_pistons *closed)
{
    double rest = demo_pistons_rms(closed, 0, DEMO_FRAMES);
    panel upper = {file, open, 0, DEMO_FRAMES, DEMO_RATE / 2, LEFT, RIGHT, UPPER, 0};
    panel lower = {file,
                   closed,
                   0,
                   DEMO_FRAMES,
                   DEMO_RATE / 2,
                   LEFT,
                   RIGHT - INSET - GAP,
                   LOWER,
                   round_reach(4 * rest)};
    panel inset = {file,
                   closed,
                   DEMO_JUMP_FRAME - BEFORE_JUMP,
                   DEMO_JUMP_FRAME + AFTER_JUMP,
                   BEFORE_JUMP,
                   RIGHT - INSET,
                   RIGHT,
                   LOWER,
                   0};
    upper.reach = round_reach(largest(&upper));
    inset.reach = round_reach(largest(&inset));
    draw_head(file);
    draw_panel(&upper, aom_path_format("Loop open: %.0f nm RMS",
                                       1000 * demo_pistons_rms(open, 0, DEMO_FRAMES))
                           .text);
    draw_panel(&lower,
               aom_path_format("Loop closed, same atmosphere: %.0f nm RMS", 1000 * rest).text);
    draw_panel(&inset, "Around the jump");
    fputs("</svg>\n", file);
}

static aom_path_text draft_of(const char *path)
{
    return aom_path_format("%s.%d.part", path, (int)getpid());
}

int demo_plot_check(const char *path, aom_error *error)
{
    FILE *file = fopen(draft_of(path).text, "wxe");
    if (!file)
        return aom_fail_system(error, errno, "cannot create %s", path);
    fclose(file);
    unlink(draft_of(path).text);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return aom_fail(error, EINVAL, "%s is not a plain file, so it cannot be replaced", path);
    return 0;
}

int demo_plot_save(const char *path, const demo_pistons *open, const demo_pistons *closed,
                   aom_error *error)
{
    aom_path_text draft = draft_of(path);
    FILE *file = fopen(draft.text, "wxe");
    if (!file)
        return aom_fail_system(error, errno, "cannot create %s", path);
    draw(file, open, closed);
    bool failed = ferror(file);
    if (fclose(file) == 0 && !failed && rename(draft.text, path) == 0)
        return 0;
    int code = aom_fail_system(error, errno, "cannot write %s", path);
    unlink(draft.text);
    return code;
}

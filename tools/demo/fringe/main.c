/* aomatmul-demo-fringe: the real tracker and daemon hold the fringes of a simulated interferometer.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <aomatmul/version.h>

#include "demo/fringe/plot.h"
#include "kit/arguments.h"
#include "rig/interrupt.h"

#define LEAST_FALL 10

enum {
    SETTLING = 100 /* frames in which the central fringe must be found */
};

static const kit_option options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the plot; default fringes.svg"},
    {.name = "help", .letter = 'h', .help = "this text"},
    {.name = "version", .letter = 'V', .help = "the version"},
    {0},
};

typedef struct demo {
    demo_observatory observatory;
    demo_pistons open, closed;
} demo;

static void print_help(void)
{
    puts("Usage: aomatmul-demo-fringe [-o PLOT.svg]\n"
         "Observes a binary star with four simulated telescopes, on private streams, with the\n"
         "fringe tracker's loop open and then closed. Plots the pistons, and fails unless closing\n"
         "cuts them tenfold.\n");
    kit_options_print(options);
    puts("\nExit status: 0 success, 1 something was wrong, 2 wrong usage.\n\n"
         "Example: aomatmul-demo-fringe -o /tmp/fringes.svg");
}

static int observe(demo *self, aom_error *error)
{
    printf(
        "%d telescopes up to 132 m apart see two stars %g mas apart, in 8 channels around %g um.\n"
        "The atmosphere moves their fringes, and after %g s telescope %d jumps by %g um.\n",
        DEMO_TELESCOPES, DEMO_SEPARATION, DEMO_WAVELENGTH, (double)DEMO_JUMP_FRAME / DEMO_RATE,
        DEMO_JUMP_TELESCOPE, DEMO_JUMP);
    int code = demo_observatory_set(&self->observatory, error);
    if (code != 0)
        return code;
    puts("\nThe instrument plays with the loop open. Each frame waits for the daemon's answer:\n");
    code = demo_observatory_observe(&self->observatory, &self->open, error);
    if (code != 0)
        return code;
    puts("\nThen the same again, with the loop closed:\n");
    code = demo_observatory_close_loop(&self->observatory, error);
    if (code == 0)
        code = demo_observatory_observe(&self->observatory, &self->closed, error);
    return code != 0 ? code : demo_observatory_stop(&self->observatory, error);
}

/* Frames from `first` until no baseline is half a wavelength out any more, before `end`. */
static size_t frames_to_settle(const demo_pistons *pistons, size_t first, size_t end)
{
    size_t settled = first;
    for (size_t frame = first; frame < end; frame++)
        for (size_t a = 0; a < DEMO_TELESCOPES; a++)
            for (size_t b = 0; b < a; b++)
                if (!(fabs(pistons->at[frame][a] - pistons->at[frame][b]) < DEMO_WAVELENGTH / 2))
                    settled = frame + 1;
    return settled - first;
}

static int judge(const demo *self, aom_error *error)
{
    double open = 1000 * demo_pistons_rms(&self->open, 0, DEMO_FRAMES);
    double closed = 1000 * demo_pistons_rms(&self->closed, 0, DEMO_FRAMES);
    printf("\n  residual  %.0f nm with the loop open, and closed %.0f nm: %.1f times less\n", open,
           closed, open / closed);
    if (!(open >= LEAST_FALL * closed))
        return aom_fail(error, ERANGE,
                        "closing the loop did not cut the residual %d times: %.0f nm, then %.0f nm",
                        LEAST_FALL, open, closed);
    size_t found = frames_to_settle(&self->closed, 0, DEMO_JUMP_FRAME);
    size_t regained = frames_to_settle(&self->closed, DEMO_JUMP_FRAME, DEMO_FRAMES);
    if (found > SETTLING || regained > SETTLING)
        return aom_fail(error, ERANGE,
                        "the central fringe was not held until %zu frames after closing, and %zu "
                        "after the jump; %d are allowed",
                        found, regained, SETTLING);
    printf("            over all %d frames; between the capture and the jump, %.0f nm\n"
           "  fringe    the central one was found in %zu frames, and regained %zu after the jump\n",
           DEMO_FRAMES, 1000 * demo_pistons_rms(&self->closed, SETTLING, DEMO_JUMP_FRAME), found,
           regained);
    return 0;
}

/* The plot is written whatever the verdict, since it shows what went wrong. */
static int perform(const char *plot, aom_error *error)
{
    demo *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    int code = demo_plot_check(plot, error);
    if (code == 0)
        code = observe(self, error);
    demo_observatory_strike(&self->observatory);
    if (code == 0)
        code = demo_plot_save(plot, &self->open, &self->closed, error);
    if (code == 0) {
        code = judge(self, error);
        printf("  plot      %s\n", plot);
    }
    free(self);
    return code;
}

int main(int argc, char **argv)
{
    (void)argc;
    aom_error error;
    kit_arguments given;
    int code = kit_arguments_read(&given, argv + 1, (const kit_option *[]){options, NULL}, &error);
    if (code == 0 && given.word_count > 0)
        code = aom_fail(&error, KIT_WRONG_USAGE, "unexpected \"%s\"", given.words[0]);
    if (code != 0) {
        fprintf(stderr, "aomatmul-demo-fringe: error: %s; --help says more\n", error.message);
        return 2;
    }
    if (kit_option_text(&given, "help")) {
        print_help();
        return 0;
    }
    if (kit_option_text(&given, "version")) {
        puts("aomatmul-demo-fringe " AOM_VERSION);
        return 0;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    rig_interrupt_catch();
    const char *plot = kit_option_text(&given, "output");
    code = perform(plot ? plot : "fringes.svg", &error);
    rig_interrupt_resume();
    if (code != 0) {
        /* Not through aom_log: the message may quote several lines of another program's. */
        fprintf(stderr, "aomatmul-demo-fringe: error: %s\n", error.message);
        return 1;
    }
    puts(
        "\nAll is well; the programs have stopped and their streams are gone. docs/tracking.md has "
        "more.");
    return 0;
}

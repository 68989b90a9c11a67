/* aomatmul-demo: the real daemon closes a loop on a simulated telescope, with an account of what
 * happens. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/version.h>

#include "base/log.h"
#include "demo/plot.h"
#include "demo/verdict.h"
#include "engine/engine.h"
#include "rig/hardware.h"
#include "rig/interrupt.h"
#include "rig/latency.h"

static const char help[] =
    "Usage: aomatmul-demo [--help | --version]\n"
    "Closes a loop of aomatmuld on a simulated telescope, on private streams for a few seconds,\n"
    "on a GPU if there is one. Loads a second matrix while frames flow, plots the residual,\n"
    "checks every command against float64, and removes all that it made.\n"
    "\n"
    "  -h, --help     this text\n"
    "      --version  the version\n"
    "\n"
    "Exit status: 0 success, 1 something was wrong, 2 wrong usage.\n"
    "\n"
    "Example, which keeps to the CPU:\n"
    "  CUDA_VISIBLE_DEVICES= aomatmul-demo\n";

typedef struct demo {
    demo_telescope telescope;
    demo_stage stage;
    demo_night night;
} demo;

static int start(demo *self, aom_error *error)
{
    printf("A simulated %d x %d Shack-Hartmann sensor (%d slopes) sees turbulence and a mirror of "
           "%d actuators.\n",
           DEMO_SIDE, DEMO_SIDE, DEMO_SLOPES, DEMO_ACTUATORS);
    aom_error why;
    bool gpu = rig_has_gpu(&why);
    if (!gpu)
        printf("No GPU is used: %s.\n", why.message);
    demo_telescope_calibrate(&self->telescope);
    json_t *status = NULL;
    int code = demo_stage_set(&self->stage, &self->telescope, gpu, error);
    if (code == 0)
        code = rig_daemon_status(&self->stage.daemon, DEMO_LOOP, &status, error);
    if (code != 0)
        return code;
    const char *engine = "unknown", *kernel = "unknown";
    json_unpack(status, "{s:[{s:s, s:s}]}", "partitions", "engine", &engine, "kernel", &kernel);
    printf("\naomatmuld is running on %s, engine %s (%s), with this loop:\n\n    loops = (%s);\n\n",
           rig_device_model(gpu ? 0 : AOM_HOST).text, engine, kernel, self->stage.loop);
    json_decref(status);
    return 0;
}

static void tell_results(demo *self, const demo_verdict *verdict)
{
    demo_night *night = &self->night;
    size_t closed = night->frames - DEMO_OPEN_FRAMES;
    rig_latency latency = rig_latency_of(night->latency + DEMO_OPEN_FRAMES, closed);
    demo_plot(night, verdict->switched);
    printf(
        "\n  residual  %.0f nm in open loop, closed %.0f nm, and with the second matrix %.0f nm\n",
        verdict->open, verdict->closed[0], verdict->closed[1]);
    printf("  frames    %zu in closed loop, and every one answered\n", closed);
    printf("  matrix    the first for %zu frames, then the second for %zu; never a mixture\n",
           verdict->switched - DEMO_OPEN_FRAMES, night->frames - verdict->switched);
    printf("  error     %.1e at worst, relative to float64\n", verdict->error);
    printf("  latency   p50 %.1f us, p99 %.1f us, p99.9 %.1f us, max %.1f us, from frame to "
           "command\n",
           latency.p50, latency.p99, latency.p999, latency.max);
    if (!self->stage.pinned)
        puts("            (with one core, threads sleep between frames and this includes waking)");
}

static void tell_next_steps(void)
{
    const char *own = program_invocation_name;
    int directory = (int)(program_invocation_short_name - own);
    printf(
        "\nAll is well; the daemon has stopped and its streams are gone. Next:\n\n"
        "  Time your own size:    %.*saomatmul-bench --size 1377x2480 --compare\n"
        "  Find your camera:      %.*saomatmul-ctl stream list\n"
        "  Run your own loop:     copy an example from conf/, name your streams and matrix, then\n"
        "                         %.*saomatmuld -c FILE\n",
        directory, own, directory, own, directory, own);
}

static int perform(demo *self, aom_error *error)
{
    int code = start(self, error);
    if (code != 0)
        return code;
    printf("Sending frames at %d Hz. The loop is closed, and later gets a sharper matrix without a "
           "pause:\n\n"
           "    aomatmul-ctl close-loop " DEMO_LOOP "\n"
           "    aomatmul-ctl load-matrix " DEMO_LOOP " " DEMO_SECOND_MATRIX "\n",
           DEMO_RATE);
    code = demo_night_run(&self->night, &self->stage, &self->telescope, error);
    if (code == 0)
        code = rig_daemon_stop(&self->stage.daemon, error);
    demo_verdict verdict;
    if (code == 0)
        code = demo_judge(&self->night, &self->telescope, &verdict, error);
    if (code == 0)
        tell_results(self, &verdict);
    return code;
}

static int answer_option(int argc, char **argv)
{
    bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    bool known = wants_help || strcmp(argv[1], "--version") == 0;
    if (!known || argc > 2) {
        aom_log(AOM_LOG_ERROR, "unexpected \"%s\"; see aomatmul-demo --help", argv[known ? 2 : 1]);
        return 2;
    }
    fputs(wants_help ? help : "aomatmul-demo " AOM_VERSION "\n", stdout);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return answer_option(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    rig_interrupt_catch();

    aom_error error;
    demo *self = calloc(1, sizeof *self);
    int code = self ? perform(self, &error) : aom_fail_memory(&error);
    if (self)
        demo_stage_strike(&self->stage);
    free(self);
    rig_interrupt_resume();
    if (code != 0) {
        /* Not through aom_log: the message may quote several lines of the daemon's. */
        fprintf(stderr, "aomatmul-demo: error: %s\n", error.message);
        return 1;
    }
    tell_next_steps();
    return 0;
}

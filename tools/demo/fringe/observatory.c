#include "demo/fringe/observatory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/stream.h>

#include "base/clock.h"
#include "demo/fringe/files.h"
#include "rig/interrupt.h"

#define PATIENCE (60 * AOM_SECOND) /* with nothing happening at all */
#define POLL (5 * AOM_MS)

#define MODEL "model.uvfits"
#define RECORD "paths.fits"
#define TRACKER_LOG "track.log"
#define OTHER_LOG "other.log"

#define FILE_IN(self, name) rig_scratch_file(&(self)->scratch, name).text
#define SIMULATE(self)                                                                             \
    "aomatmul-fringe", "simulate", FILE_IN(self, DEMO_LAYOUT), FILE_IN(self, DEMO_SKY),            \
        "--latitude", "-24.6", "--ra", "0", "--dec", DEMO_DEC, "--frequency", "125.8e12",          \
        "--channels", "8", "--channel-width", "3e12"

enum {
    LINE = 100
};

/* As it would be typed in the scratch folder, and without the options that name it. */
static void show(const demo_observatory *self, const char *const *argv)
{
    size_t folder = strlen(self->scratch.files);
    int used = printf("   ");
    for (; *argv; argv++) {
        if (argv[1] &&
            strncmp(argv[1], self->scratch.streams, strlen(self->scratch.streams)) == 0 &&
            strncmp(argv[1], self->scratch.files, folder) != 0) {
            argv++;
            continue;
        }
        const char *word = *argv + (strncmp(*argv, self->scratch.files, folder) ? 0 : folder + 1);
        if (word[0] == '-' && word[1] == '-' && used > LINE - 28) {
            fputs(" \\\n", stdout);
            used = printf("       ");
        }
        used += printf(" %s", word);
    }
    putchar('\n');
}

static int launch(demo_observatory *self, rig_process *process, const char *log,
                  const char *const *argv, aom_error *error)
{
    show(self, argv);
    return rig_process_start(process, argv, FILE_IN(self, log), error);
}

static int explain_tracker(const demo_observatory *self, aom_error *error)
{
    return rig_process_explain(&self->tracker, "aomatmul-fringe track", FILE_IN(self, TRACKER_LOG),
                               error);
}

static uint64_t frames_answered(const demo_observatory *self)
{
    aom_stream *sync = NULL;
    uint64_t count = 0;
    if (aom_stream_open(self->scratch.streams, DEMO_LOOP "_sync", &sync, NULL) == 0)
        count = aom_stream_count(sync);
    aom_stream_close(sync);
    return count;
}

static int check_servers(demo_observatory *self, aom_error *error)
{
    if (rig_process_wait(&self->tracker, 0))
        return explain_tracker(self, error);
    return rig_daemon_check(&self->daemon, error);
}

/* A busy host may take any time over it, as long as frames move. */
static int run(demo_observatory *self, const char *const *argv, aom_error *error)
{
    aom_path_text what = aom_path_format("%s %s", argv[0], argv[1]);
    int code = launch(self, &self->instrument, OTHER_LOG, argv, error);
    int64_t moved = aom_now();
    for (uint64_t frames = 0; code == 0 && !rig_process_wait(&self->instrument, 10 * POLL);) {
        uint64_t now = frames_answered(self);
        moved = now != frames ? aom_now() : moved;
        frames = now;
        code = rig_interrupt_check(error);
        if (code == 0 && self->tracker.pid != 0)
            code = check_servers(self, error);
        if (code == 0 && aom_now() - moved > PATIENCE)
            code = aom_fail(error, ETIMEDOUT, "%s gets nowhere", what.text);
    }
    if (rig_process_stop(&self->instrument) != 0 && code == 0)
        code = rig_process_explain(&self->instrument, what.text, FILE_IN(self, OTHER_LOG), error);
    return code;
}

static int start_daemon(demo_observatory *self, aom_error *error)
{
    aom_path_text loop =
        aom_path_format("{\n"
                        "      name = \"" DEMO_LOOP "\"; input = \"pistons\"; output = \"lines\"; "
                        "create_output = true;\n"
                        "      matrix = \"" DEMO_MATRIX
                        "\"; orientation = \"outputs-first\"; devices = [\"cpu\"];\n"
                        "      filter = { gain = %g; }; wait = \"block\"; max_gap = 3600.0;\n"
                        "    }",
                        DEMO_GAIN);
    printf("\naomatmuld integrates the pistons, and drives the delay lines:\n\n    loops = (%s);\n",
           loop.text);
    return rig_daemon_start(&self->daemon, &self->scratch, DEMO_LOOP, loop.text, error);
}

static int await_loop(demo_observatory *self, aom_error *error)
{
    int code = ETIMEDOUT;
    for (int64_t deadline = aom_now() + PATIENCE; code == ETIMEDOUT && aom_now() < deadline;) {
        code = check_servers(self, error);
        if (code == 0)
            code = rig_daemon_await_state(&self->daemon, DEMO_LOOP, "open", 20 * POLL, error);
    }
    return code;
}

int demo_observatory_set(demo_observatory *observatory, aom_error *error)
{
    demo_observatory *self = observatory;
    *self = (demo_observatory){0};
    int code = rig_scratch_create(&self->scratch, 0, error);
    if (code == 0)
        code = demo_files_write(&self->scratch, error);
    if (code != 0)
        return code;
    puts("\nThe tracker is given a model of the binary, whose own phases are no pistons:\n");
    code = run(self, RIG_ARGV(SIMULATE(self), "-o", FILE_IN(self, MODEL)), error);
    if (code == 0)
        code = launch(self, &self->tracker, TRACKER_LOG,
                      RIG_ARGV("aomatmul-fringe", "track", "fringes", "pistons", "--model",
                               FILE_IN(self, MODEL), "--wait", "block", "--shm-dir",
                               self->scratch.streams),
                      error);
    if (code == 0)
        code = start_daemon(self, error);
    return code != 0 ? code : await_loop(self, error);
}

int demo_observatory_close_loop(demo_observatory *observatory, aom_error *error)
{
    return run(
        observatory,
        RIG_ARGV("aomatmul-ctl", "-s", observatory->daemon.socket.text, "close-loop", DEMO_LOOP),
        error);
}

static int read_record(const char *path, demo_pistons *pistons, aom_error *error)
{
    aom_array record;
    int code = aom_array_load(path, &record, NULL, error);
    if (code == 0 && (record.type != AOM_FLOAT64 ||
                      aom_shape_count(&record.shape) != (size_t)DEMO_FRAMES * 2 * DEMO_TELESCOPES))
        code = aom_fail(error, EPROTO, "the instrument did not play all %d frames", DEMO_FRAMES);
    for (size_t frame = 0; code == 0 && frame < DEMO_FRAMES; frame++) {
        const double *air = (const double *)record.data + frame * 2 * DEMO_TELESCOPES;
        const double *lines = air + DEMO_TELESCOPES;
        double mean = 0;
        for (size_t a = 0; a < DEMO_TELESCOPES; a++)
            mean += (air[a] + lines[a]) / DEMO_TELESCOPES;
        for (size_t a = 0; a < DEMO_TELESCOPES; a++)
            pistons->at[frame][a] = air[a] + lines[a] - mean;
    }
    aom_array_free(&record);
    remove(path);
    return code;
}

int demo_observatory_observe(demo_observatory *observatory, demo_pistons *pistons, aom_error *error)
{
    demo_observatory *self = observatory;
    aom_path_text frames = aom_path_format("%d", DEMO_FRAMES);
    aom_path_text period = aom_path_format("%g", 1.0 / DEMO_RATE);
    aom_path_text jump =
        aom_path_format("%d,%d,%g", DEMO_JUMP_TELESCOPE, DEMO_JUMP_FRAME, DEMO_JUMP);
    const char *answers = DEMO_LOOP "_sync";
    int code = run(self,
                   RIG_ARGV(SIMULATE(self), "--live", "fringes", "--commands", "lines", "--delay",
                            "2", "--lock-step", answers, "--times", frames.text, "--time-step",
                            period.text, "--piston", "5", "--jump", jump.text, "--noise", "0.06",
                            "--record", FILE_IN(self, RECORD), "--shm-dir", self->scratch.streams),
                   error);
    return code != 0 ? code : read_record(FILE_IN(self, RECORD), pistons, error);
}

int demo_observatory_stop(demo_observatory *observatory, aom_error *error)
{
    if (rig_process_stop(&observatory->tracker) != 0)
        return explain_tracker(observatory, error);
    return rig_daemon_stop(&observatory->daemon, error);
}

void demo_observatory_strike(demo_observatory *observatory)
{
    rig_process_stop(&observatory->instrument);
    rig_process_stop(&observatory->tracker);
    rig_daemon_stop(&observatory->daemon, NULL);
    rig_scratch_remove(&observatory->scratch);
}

/* Each time of a simulation becomes a frame, so the source turns with the sky as it does in a file.
 */
#include "fringe/live.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "fringe/live_light.h"
#include "fringe/live_link.h"
#include "fringe/numbers.h"
#include "kit/print.h"
#include "kit/stop.h"
#include "offline/output.h"

#define USUAL_PERIOD 1e-3
#define LARGEST_RECORD 0x1p30

enum {
    ENDLESS = 1000000000,
    BLOCK_BYTES = 256 << 10 /* frames wait while a block is predicted, so it is small */
};

const kit_option fringe_live_options[] = {
    {.name = "live", .value = "STREAM", .help = "play Stokes I there, instead of writing a file"},
    {.name = "commands", .value = "STREAM", .help = "the delay lines, in micrometres"},
    {.name = "delay", .value = "N", .help = "a command shows in the Nth frame after it; default 1"},
    {.name = "lock-step",
     .value = "STREAM",
     .help = "follow no clock, but await a frame there after each"},
    {.name = "piston", .value = "UM", .help = "the atmosphere's RMS on each aperture; default 0"},
    {.name = "piston-corner", .value = "HZ", .help = "wind speed over outer scale; default 0.4"},
    {.name = "jump",
     .value = "A,FRAME,UM",
     .help = "add to aperture A's piston from then on; may be repeated",
     .repeats = true},
    {.name = "dark",
     .value = "A,FRAME,FRAMES",
     .help = "take its light away for so long; may be repeated",
     .repeats = true},
    {.name = "source", .value = "STREAM", .help = "also play the source alone, as track's model"},
    {.name = "record", .value = "FILE", .help = "FITS of each frame's pistons and delay lines"},
    {.name = "shm-dir", .value = "DIR", .help = "default: $MILK_SHM_DIR, /milk/shm or /tmp"},
    {0},
};

typedef struct player {
    fringe_scene scene;
    live_light light;
    live_link link;
    size_t pairs;
    aom_complex *source; /* [baseline][channel] */
    float *seen;
    aom_array record; /* [frame][disturbance, delay lines][aperture], if it was asked for */
    uint64_t frames;
    offline_run *shown;           /* whose meter counts the frames; NULL for no progress */
    double disturbance, residual; /* the sums of each frame's variance over the apertures */
} player;

static int fit_scene(player *self, const kit_arguments *given, aom_error *error)
{
    const aom_observation *seen = &self->scene.observation;
    aom_simulation *simulation = &self->scene.simulation;
    size_t count = seen->antenna_count;
    if (simulation->autocorrelations)
        return aom_fail(error, KIT_WRONG_USAGE, "--live plays no --autocorrelations");
    if (count < 2 || count > AOM_TRACK_MAX_APERTURES || seen->channels > AOM_TRACK_MAX_CHANNELS)
        return aom_fail(
            error, EINVAL,
            "--live takes from 2 to %d apertures and up to %d channels, not %zu and %zu",
            AOM_TRACK_MAX_APERTURES, AOM_TRACK_MAX_CHANNELS, count, seen->channels);
    if (!kit_option_text(given, "times"))
        simulation->times = ENDLESS;
    if (!kit_option_text(given, "time-step"))
        simulation->time_step = USUAL_PERIOD;
    simulation->block_bytes = BLOCK_BYTES;
    self->pairs = count * (count - 1) / 2;
    self->source = calloc(self->pairs * seen->channels, sizeof *self->source);
    self->seen = calloc(self->pairs * seen->channels, 2 * sizeof *self->seen);
    return self->source && self->seen ? 0 : aom_fail_memory(error);
}

static int prepare_record(player *self, const offline_run *run, const char *path, aom_error *error)
{
    aom_shape shape = {3, {self->scene.simulation.times, 2, self->link.apertures}};
    double frame_bytes = 2.0 * (double)self->link.apertures * sizeof(double);
    double bytes = (double)shape.length[0] * frame_bytes;
    if (bytes > LARGEST_RECORD)
        return aom_fail(error, KIT_WRONG_USAGE, "--record needs --times, of at most %.0f",
                        floor(LARGEST_RECORD / frame_bytes));
    aom_draft trial;
    int code = offline_output_open(run, &trial, path, bytes, 1, error);
    aom_draft_drop(&trial);
    return code != 0 ? code : aom_array_create(AOM_FLOAT64, &shape, &self->record, error);
}

static double variance_of(const double *values, size_t count)
{
    double mean = 0, squares = 0;
    for (size_t a = 0; a < count; a++)
        mean += values[a] / (double)count;
    for (size_t a = 0; a < count; a++)
        squares += (values[a] - mean) * (values[a] - mean);
    return squares / (double)count;
}

static void note(player *self, const double *pistons, const double *lines, const double *paths)
{
    size_t count = self->link.apertures;
    self->disturbance += variance_of(pistons, count);
    self->residual += variance_of(paths, count);
    for (size_t a = 0; self->record.data && a < count; a++) {
        double *row = (double *)self->record.data + self->frames * 2 * count;
        row[a] = pistons[a] / FRINGE_MICROMETRE;
        row[count + a] = lines[a] / FRINGE_MICROMETRE;
    }
    self->frames++;
}

static int require_light(const player *self, aom_error *error)
{
    for (size_t i = 0; i < self->pairs * self->scene.observation.channels; i++)
        if (self->source[i].re != 0 || self->source[i].im != 0)
            return 0;
    return aom_fail(error, EDOM,
                    "the sky gives no light; if it is below the horizon, check --latitude, and "
                    "--lst or --date");
}

static int play_frame(player *self, aom_error *error)
{
    double pistons[AOM_TRACK_MAX_APERTURES], paths[AOM_TRACK_MAX_APERTURES] = {0};
    const double *lines = NULL;
    int code = self->frames == 0 ? require_light(self, error) : 0;
    if (code != 0)
        return code;
    live_light_disturb(&self->light, self->frames, pistons);
    if (live_link_begin(&self->link, &lines) != 0)
        return aom_fail(error, ECANCELED, "stopped");
    for (size_t a = 0; a < self->link.apertures; a++)
        paths[a] = pistons[a] + lines[a];
    live_light_expose(&self->light, self->frames, self->source, paths, self->seen);
    live_link_show(&self->link, self->source);
    note(self, pistons, lines, paths);
    return live_link_send(&self->link, self->seen) == 0 ? 0 : aom_fail(error, ECANCELED, "stopped");
}

/* As in other commands, a short run shows none. */
static void show_progress(const player *self)
{
    if (self->shown && aom_now() - self->shown->began >= AOM_SECOND)
        kit_progress_show(
            &self->shown->meter,
            (aom_progress){(int64_t)self->frames, (int64_t)self->scene.simulation.times});
}

static int play_block(void *context, size_t first, const aom_visibilities *block, aom_error *error)
{
    player *self = context;
    int code = 0;
    for (size_t row = 0; code == 0 && row < block->rows; row++) {
        size_t pair = (first + row) % self->pairs;
        for (size_t c = 0; c < block->channels; c++) {
            const aom_complex *products =
                block->values + (row * block->channels + c) * AOM_PRODUCTS;
            self->source[pair * block->channels + c] =
                aom_scaled(aom_plus(products[AOM_XX], products[AOM_YY]), 0.5);
        }
        if (pair + 1 == self->pairs)
            code = play_frame(self, error);
    }
    show_progress(self);
    return code;
}

static int play(player *self, offline_run *run, aom_error *error)
{
    /* The detector's noise comes after the pistons, and is there without light too. */
    aom_simulation clean = self->scene.simulation;
    clean.noise = 0;
    /* The simulation's own progress counts rows, and is ahead of what was played. */
    run->endless = true;
    run->meter.label = "playing frames";
    if (kit_option_text(&run->arguments, "times") && !kit_option_text(&run->arguments, "quiet"))
        self->shown = run;
    aom_stream_guard();
    kit_stop_be_patient();
    kit_stop_accept();
    int code =
        aom_simulate(run->compute, &self->scene.observation, &clean, play_block, self, NULL, error);
    offline_settle(run);
    return code == ECANCELED ? 0 : code;
}

static int report(const player *self, bool json, aom_error *error)
{
    const live_link *link = &self->link;
    double frames = fmax((double)self->frames, 1);
    double disturbance = sqrt(self->disturbance / frames) / FRINGE_MICROMETRE;
    double residual = sqrt(self->residual / frames) / FRINGE_MICROMETRE;
    if (json)
        return kit_print_new_json(
            json_pack("{sosososo sfsf}", "frames", kit_json_counter(self->frames), "late",
                      kit_json_counter(link->late), "repeated", kit_json_counter(link->repeated),
                      "refused_commands", kit_json_counter(link->refused), "disturbance_um",
                      disturbance, "residual_um", residual),
            error);
    kit_line("frames  %" PRIu64 " played; %" PRIu64 " late, %" PRIu64 " repeated, %" PRIu64
             " with a command that was not finite",
             self->frames, link->late, link->repeated, link->refused);
    kit_line("piston  %.4g um RMS before the delay lines, and %.4g um after", disturbance,
             residual);
    return 0;
}

int fringe_live(offline_run *run, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    const char *record = kit_option_text(given, "record");
    player *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    int code = fringe_scene_load(&self->scene, run, error);
    if (code == 0)
        code = fit_scene(self, given, error);
    if (code == 0)
        code = live_light_read(&self->light, &self->scene, given, error);
    if (code == 0)
        code =
            live_link_read(&self->link, &self->scene.observation, self->light.period, given, error);
    if (code == 0 && record)
        code = prepare_record(self, run, record, error);
    if (code == 0)
        code = offline_start(run, error);
    if (code == 0)
        code = play(self, run, error);
    self->record.shape.length[0] = self->frames;
    /* What was played before a failure cannot be had again. */
    if (record && self->frames > 0) {
        int saved = aom_array_save(record, &self->record, code == 0 ? error : NULL);
        code = code == 0 ? saved : code;
    }
    if (code == 0)
        code = report(self, run->json, error);
    aom_array_free(&self->record);
    live_link_close(&self->link);
    free(self->source);
    free(self->seen);
    fringe_scene_free(&self->scene);
    free(self);
    return code;
}

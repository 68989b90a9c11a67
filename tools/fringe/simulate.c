/* aomatmul-fringe simulate */
#include <stdlib.h>
#include <string.h>

#include <aomatmul/uvfits.h>

#include "base/clock.h"
#include "fringe/commands.h"
#include "fringe/live.h"
#include "fringe/numbers.h"
#include "fringe/optics.h"
#include "fringe/predict/emitters.h"
#include "fringe/scene.h"
#include "fringe/visibility.h"
#include "kit/print.h"
#include "kit/stop.h"
#include "offline/output.h"
#include "offline/ranks.h"

typedef struct outcome {
    const char *path;
    aom_sky_info skies; /* all together */
    size_t rows, below;
} outcome;

static int write_block(void *writer, size_t first, const aom_visibilities *block, aom_error *error)
{
    return aom_uvfits_write(writer, first, block, error);
}

static void count_components(const aom_simulation *simulation, aom_sky_info *all)
{
    for (size_t i = 0; i < simulation->sky_count; i++) {
        const aom_sky_info *each = aom_sky_describe(simulation->skies[i]);
        all->points += each->points;
        all->gaussians += each->gaussians;
        all->shapelets += each->shapelets;
        all->terms += each->terms;
    }
}

static int create_file(const offline_run *run, const fringe_scene *scene, const outcome *result,
                       aom_uvfits_writer **writer, aom_error *error)
{
    const char **history = offline_output_history(run);
    if (!history)
        return aom_fail_memory(error);
    aom_uvfits_options options = {.telescope = kit_option_text(&run->arguments, "telescope"),
                                  .history = history,
                                  .east_west = kit_option_text(&run->arguments, "east-west")};
    kit_stop_be_patient();
    int code =
        aom_uvfits_create(result->path, &scene->observation, result->rows, &options, writer, error);
    free(history);
    return code;
}

static int write_file(offline_run *run, const fringe_scene *scene, outcome *result,
                      aom_error *error)
{
    const aom_sky_info *skies = &result->skies;
    aom_uvfits_writer *writer = NULL;
    result->rows = aom_simulation_rows(&scene->observation, &scene->simulation);
    if (result->rows == 0)
        return aom_fail(error, EINVAL, "%s has one antenna, and so no baseline",
                        run->arguments.words[0]);
    count_components(&scene->simulation, &result->skies);
    int code = offline_leads(run) ? create_file(run, scene, result, &writer, error) : 0;
    if (code == 0)
        code = aom_simulate(run->compute, &scene->observation, &scene->simulation, write_block,
                            writer, &result->below, error);
    offline_settle(run);
    if (code == 0 && result->below > 0 &&
        result->below == skies->points + skies->gaussians + skies->shapelets)
        code = aom_fail(error, EDOM,
                        "the whole sky is below the horizon at the start; check --latitude, and "
                        "--lst or --date");
    if (code == 0 && offline_must_stop(run))
        code = aom_fail(error, ECANCELED, "stopped while writing");
    if (code == 0 && writer)
        code = aom_uvfits_finish(writer, error);
    aom_uvfits_writer_free(writer);
    return code;
}

/* At how many times the phase centre is below the horizon. */
static size_t count_set(const fringe_scene *scene)
{
    aom_observation then = scene->observation;
    const aom_component centre = {.ra = then.ra, .dec = then.dec};
    size_t count = 0;
    for (size_t i = 0; i < scene->simulation.times; i++) {
        then.lst = scene->observation.lst +
                   AOM_SIDEREAL_RATE * ((double)i + 0.5) * scene->simulation.time_step;
        count += !aom_component_is_up(&centre, &then);
    }
    return count;
}

static void print_beams(const aom_prediction *prediction)
{
    if (prediction->beam_count == 1)
        kit_line("beam          Gaussian, %g degrees wide at %g Hz",
                 prediction->beams->width / AOM_DEGREE, prediction->beams->frequency);
    else
        kit_line("beam          %s", prediction->beam_count > 1 ? "each antenna's own" : "none");
}

static int report(const offline_run *run, const fringe_scene *scene, const outcome *result,
                  aom_error *error)
{
    const aom_observation *seen = &scene->observation;
    const aom_sky_info *skies = &result->skies;
    double seconds = (double)(aom_now() - run->began) / AOM_SECOND;
    size_t set = count_set(scene);
    if (run->json)
        return kit_print_new_json(
            json_pack("{so sIsIsIsI sfsfsfsf sIsIsIsIsIsI sf}", "file", kit_json_text(result->path),
                      "antennas", (json_int_t)seen->antenna_count, "times",
                      (json_int_t)scene->simulation.times, "channels", (json_int_t)seen->channels,
                      "rows", (json_int_t)result->rows, "ra", seen->ra / AOM_DEGREE, "dec",
                      seen->dec / AOM_DEGREE, "lst", seen->lst / AOM_DEGREE, "mjd", seen->date,
                      "points", (json_int_t)skies->points, "gaussians",
                      (json_int_t)skies->gaussians, "shapelets", (json_int_t)skies->shapelets,
                      "shapelet_terms", (json_int_t)skies->terms, "below_horizon",
                      (json_int_t)result->below, "times_below_horizon", (json_int_t)set, "seconds",
                      seconds),
            error);
    kit_line("array         antennas %zu, baselines %zu, times %zu, channels %zu",
             seen->antenna_count, result->rows / scene->simulation.times, scene->simulation.times,
             seen->channels);
    kit_line("phase centre  RA %.9g, Dec %.9g degrees", seen->ra / AOM_DEGREE,
             seen->dec / AOM_DEGREE);
    kit_line("start         LST %.9g degrees, MJD %.6f", seen->lst / AOM_DEGREE, seen->date);
    kit_line("sky           points %zu, Gaussians %zu, shapelets %zu with %zu terms", skies->points,
             skies->gaussians, skies->shapelets, skies->terms);
    print_beams(&scene->simulation.prediction);
    if (result->below > 0)
        kit_line("left out      %zu below the horizon at the start", result->below);
    if (set > 0)
        kit_line("warning       the phase centre is below the horizon at %zu of the times, and the "
                 "ground hides nothing",
                 set);
    kit_line("wrote         %s in %.2f s", result->path, seconds);
    return 0;
}

static int simulate_file(offline_run *run, aom_error *error)
{
    outcome result = {.path = kit_option_text(&run->arguments, "output")};
    if (!result.path)
        return aom_fail(error, KIT_WRONG_USAGE,
                        "-o must name the UVFITS file to write, or --live a stream");
    const char *extension = strrchr(result.path, '.');
    if (extension && strcasecmp(extension, ".ms") == 0)
        return aom_fail(error, KIT_WRONG_USAGE,
                        "%s names a Measurement Set, and only UVFITS is written", result.path);
    fringe_scene scene;
    int code = fringe_scene_load(&scene, run, error);
    if (code == 0)
        code = offline_output_check(run, result.path, error);
    if (code == 0)
        code = offline_start(run, error);
    if (code == 0)
        code = write_file(run, &scene, &result, error);
    if (code == 0 && offline_leads(run))
        code = report(run, &scene, &result, error);
    fringe_scene_free(&scene);
    return code;
}

static const kit_option options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the UVFITS file to write"},
    {.name = "telescope", .value = "NAME", .help = "for its header"},
    {.name = "east-west", .help = "store the east-west dipole as X, as WODEN does by default"},
    {0},
};

static int refuse_options(const kit_arguments *given, const kit_option *table, const char *why,
                          aom_error *error)
{
    for (; table->name; table++)
        if (kit_option_text(given, table->name))
            return aom_fail(error, KIT_WRONG_USAGE, "--%s %s", table->name, why);
    return 0;
}

static int simulate(offline_run *run, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    if (!kit_option_text(given, "live")) {
        int code = refuse_options(given, fringe_live_options, "needs --live", error);
        return code != 0 ? code : simulate_file(run, error);
    }
    int code =
        refuse_options(given, options, "is for a UVFITS file, and --live writes none", error);
    return code != 0 ? code : fringe_live(run, error);
}

static offline_spread spread(const kit_arguments *given)
{
    return kit_option_text(given, "live") ? OFFLINE_LIVE : OFFLINE_SHARED;
}

const offline_command fringe_simulate = {
    .name = "simulate",
    .synopsis = "LAYOUT SKY.fits... --latitude DEG --frequency HZ -o OUT.uvfits",
    .summary = "What an array measures of a sky. Each table is one direction of --gains.",
    .notes =
        "Not modelled: precession, tabulated instrument beams, and smearing within a channel\n"
        "or a time step. Measurement Sets are neither read nor written.\n"
        "With --live, each time is a frame: they are 1 ms apart and endless by default, and a\n"
        "channel's width does lower the contrast of a path difference.\n\n"
        "Example: aomatmul-fringe simulate layout.txt sky.fits --latitude -26.7 \\\n"
        "    --frequency 150e6 --channels 16 --channel-width 40e3 --times 4 -o sky.uvfits\n"
        "Live:    aomatmul-fringe simulate layout.txt star.fits --latitude -24.6 \\\n"
        "    --frequency 126e12 --channels 8 --channel-width 3e12 --piston 5 \\\n"
        "    --live fringes --commands lines",
    .options = {options, fringe_scene_options, fringe_optics_options, fringe_live_options},
    .run = simulate,
    .spread = spread,
};

#include "fringe/scene.h"

#include <stdlib.h>

#include "fringe/numbers.h"
#include "fringe/optics.h"
#include "fringe/start.h"

#define USUAL_WIDTH_SHARE 1e-3

const kit_option fringe_scene_options[] = {
    {.name = "latitude", .value = "DEG", .help = "of the site; required"},
    {.name = "longitude", .value = "DEG", .help = "east is positive; default 0"},
    {.name = "altitude", .value = "M", .help = "where the layout's height is 0; default 0"},
    {.name = "ra", .value = "DEG", .help = "the phase centre; default: the first sky's middle"},
    {.name = "dec", .value = "DEG", .help = "and its declination"},
    {.name = "date", .value = "UTC", .help = "2024-03-20 or 2024-03-20T21:30; default 2000-01-01"},
    {.name = "lst", .value = "DEG", .help = "the sidereal time at the start; default: --ra"},
    {.name = "frequency", .value = "HZ", .help = "the first channel's centre; required"},
    {.name = "channels", .value = "N", .help = "default 1"},
    {.name = "channel-width", .value = "HZ", .help = "required with several channels"},
    {.name = "times", .value = "N", .help = "default 1"},
    {.name = "time-step", .value = "S", .help = "default 1"},
    {.name = "autocorrelations", .help = "add each antenna with itself"},
    {.name = "gains",
     .value = "FILE",
     .help = "antennas' gains, as text or as `solve` writes them"},
    {.name = "noise", .value = "JY", .help = "the deviation of each real and imaginary part"},
    {.name = "seed", .value = "N", .help = "of everything random; default 0"},
    {0},
};

static int check_presence(const kit_arguments *given, aom_error *error)
{
    if (given->word_count < 2)
        return aom_fail(error, KIT_WRONG_USAGE, "a layout and a sky table are needed");
    if (given->word_count - 1 > FRINGE_MOST_SKIES)
        return aom_fail(error, KIT_WRONG_USAGE, "there may be at most %d skies", FRINGE_MOST_SKIES);
    if (!kit_option_text(given, "latitude"))
        return aom_fail(error, KIT_WRONG_USAGE, "--latitude must give the site's, in degrees");
    if (!kit_option_text(given, "frequency"))
        return aom_fail(error, KIT_WRONG_USAGE, "--frequency must give the first channel's, in Hz");
    if (!kit_option_text(given, "ra") != !kit_option_text(given, "dec"))
        return aom_fail(error, KIT_WRONG_USAGE, "--ra and --dec are a pair; give both");
    return 0;
}

static int read_directions(const kit_arguments *given, aom_observation *self, aom_error *error)
{
    int code = fringe_option_angle(given, "latitude", -90, 90, &self->latitude, error);
    if (code == 0)
        code = fringe_option_angle(given, "longitude", -360, 360, &self->longitude, error);
    if (code == 0)
        code = kit_option_number(given, "altitude", -1e4, 1e5, &self->altitude, error);
    if (code == 0)
        code = fringe_option_angle(given, "ra", -360, 360, &self->ra, error);
    if (code == 0)
        code = fringe_option_angle(given, "dec", -90, 90, &self->dec, error);
    return code;
}

/* The least frequency catches one that was typed in MHz. */
static int read_channels(fringe_scene *scene, const kit_arguments *given, aom_error *error)
{
    aom_observation *self = &scene->observation;
    double first = 0;
    self->channels = 1;
    int code = kit_option_number(given, "frequency", 0, 1e20, &first, error);
    if (code == 0 && first < 1e4)
        return aom_fail(error, KIT_WRONG_USAGE, "--frequency is in Hz; for %g MHz write %ge6",
                        first, first);
    self->channel_width = first * USUAL_WIDTH_SHARE;
    if (code == 0)
        code = kit_option_count(given, "channels", 1, AOM_MAX_CHANNELS, &self->channels, error);
    if (code == 0)
        code = kit_option_number(given, "channel-width", 1e-3, 1e20, &self->channel_width, error);
    if (code != 0)
        return code;
    if (self->channels > 1 && !kit_option_text(given, "channel-width"))
        return aom_fail(error, KIT_WRONG_USAGE, "several channels need --channel-width, in Hz");
    self->frequencies = scene->frequencies = calloc(self->channels, sizeof(double));
    if (!scene->frequencies)
        return aom_fail_memory(error);
    for (size_t i = 0; i < self->channels; i++)
        scene->frequencies[i] = first + (double)i * self->channel_width;
    return 0;
}

static int read_simulation(const kit_arguments *given, aom_simulation *self, aom_error *error)
{
    size_t seed = 0;
    self->times = 1;
    self->time_step = 1;
    self->autocorrelations = kit_option_text(given, "autocorrelations");
    int code = kit_option_count(given, "times", 1, 1000000000, &self->times, error);
    if (code == 0)
        code = kit_option_number(given, "time-step", 1e-6, 86400, &self->time_step, error);
    if (code == 0)
        code = kit_option_number(given, "noise", 0, 1e18, &self->noise, error);
    if (code == 0)
        code = kit_option_count(given, "seed", 0, (size_t)1 << 53, &seed, error);
    self->seed = seed;
    return code;
}

static int load_files(fringe_scene *scene, const kit_arguments *given, aom_error *error)
{
    const char *gains = kit_option_text(given, "gains");
    int code = aom_antennas_load(given->words[0], &scene->antennas, error);
    scene->observation.antennas = scene->antennas.at;
    scene->observation.antenna_count = scene->antennas.count;
    scene->simulation.skies = scene->skies;
    for (size_t i = 1; code == 0 && i < given->word_count; i++)
        code = aom_sky_open(given->words[i], &scene->skies[scene->simulation.sky_count++], error);
    if (code == 0 && gains)
        code = aom_gain_table_load(gains, &scene->gains, error);
    scene->simulation.gains = scene->gains;
    return code;
}

int fringe_scene_load(fringe_scene *scene, const offline_run *run, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    aom_observation *observation = &scene->observation;
    *scene = (fringe_scene){0};
    int code = check_presence(given, error);
    if (code == 0)
        code = read_directions(given, observation, error);
    if (code == 0)
        code = read_channels(scene, given, error);
    if (code == 0)
        code = read_simulation(given, &scene->simulation, error);
    if (code == 0)
        code = load_files(scene, given, error);
    if (code == 0 && !kit_option_text(given, "ra")) {
        observation->ra = aom_sky_describe(scene->skies[0])->ra;
        observation->dec = aom_sky_describe(scene->skies[0])->dec;
    }
    if (code == 0)
        code = fringe_start_read(given, observation, error);
    if (code == 0)
        code = fringe_optics_load(given, observation, &scene->simulation.prediction, &scene->beams,
                                  error);
    return code;
}

void fringe_scene_free(fringe_scene *scene)
{
    aom_gain_table_free(scene->gains);
    free(scene->beams);
    for (size_t i = 0; i < scene->simulation.sky_count; i++)
        aom_sky_close(scene->skies[i]);
    free(scene->frequencies);
    aom_antennas_free(&scene->antennas);
    *scene = (fringe_scene){0};
}

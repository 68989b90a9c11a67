#include "fringe/live_light.h"

#include <string.h>

#include "base/path.h"
#include "fringe/noise.h"
#include "fringe/port.h"

#define USUAL_CORNER 0.4 /* a wind of 10 m/s, over an outer scale of 25 m */
/* Of the waves, as multiples of the corner. */
#define SLOWEST 0.02
#define FASTEST 1000.0

/* A von Karman layer in the wind gives a spectrum (f^2 + corner^2)^(-4/3). Each wave lies anywhere
 * in its own interval of log f, so that the sum never repeats and no two apertures keep in step. */
static void draw_waves(live_light *self, size_t aperture, double deviation, double corner)
{
    live_wave *waves = self->waves[aperture];
    double variance = 0;
    for (size_t i = 0; i < LIVE_WAVES; i++) {
        uint64_t index = 2 * (aperture * LIVE_WAVES + i);
        double place =
            ((double)i + aom_draw_uniform(self->seed, AOM_DRAW_ATMOSPHERE, index)) / LIVE_WAVES;
        double f = SLOWEST * pow(FASTEST / SLOWEST, place), power = f * pow(1 + f * f, -4.0 / 3);
        waves[i] =
            (live_wave){sqrt(2 * power), 2 * M_PI * f * corner,
                        2 * M_PI * aom_draw_uniform(self->seed, AOM_DRAW_ATMOSPHERE, index + 1)};
        variance += power;
    }
    for (size_t i = 0; i < LIVE_WAVES; i++)
        waves[i].height *= deviation / sqrt(variance);
}

static bool is_whole(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

static int read_mishap(live_light *self, const char *name, const char *text, aom_error *error)
{
    bool jump = strcmp(name, "jump") == 0;
    size_t apertures = self->observation->antenna_count;
    double values[3];
    const char *at = text;
    for (int i = 0; i < 3; i++) {
        int length = (int)strcspn(at, ",");
        if ((at[length] == ',') != (i < 2) ||
            kit_parse_number(name, aom_path_format("%.*s", length, at).text, -1e15, 1e15,
                             &values[i], NULL) != 0)
            return aom_fail(error, KIT_WRONG_USAGE, "--%s needs APERTURE,FRAME,%s, not \"%s\"",
                            name, jump ? "UM" : "FRAMES", text);
        at += length + (i < 2);
    }
    if (!is_whole(values[0], 1, (double)apertures))
        return aom_fail(error, KIT_WRONG_USAGE, "--%s %s: the apertures are numbered 1 to %zu",
                        name, text, apertures);
    if (!is_whole(values[1], 0, INFINITY) || !(jump || is_whole(values[2], 1, INFINITY)))
        return aom_fail(error, KIT_WRONG_USAGE,
                        "--%s %s: frames are whole numbers, and the first is 0", name, text);
    self->mishaps[self->mishap_count++] =
        (live_mishap){(size_t)values[0] - 1, (uint64_t)values[1],
                      jump ? values[2] * FRINGE_MICROMETRE : 0, jump ? 0 : (uint64_t)values[2]};
    return 0;
}

int live_light_read(live_light *light, const fringe_scene *scene, const kit_arguments *given,
                    aom_error *error)
{
    light->observation = &scene->observation;
    light->period = scene->simulation.time_step;
    light->noise = scene->simulation.noise;
    light->seed = scene->simulation.seed;
    light->mishap_count = 0;
    double deviation = 0, corner = USUAL_CORNER;
    int code = kit_option_number(given, "piston", 0, 1e9, &deviation, error);
    if (code == 0)
        code = kit_option_number(given, "piston-corner", 1e-6, 1e6, &corner, error);
    for (size_t i = 0; code == 0 && i < given->option_count; i++) {
        const char *name = given->options[i].name;
        if (strcmp(name, "jump") == 0 || strcmp(name, "dark") == 0)
            code = read_mishap(light, name, given->options[i].text, error);
    }
    for (size_t a = 0; code == 0 && a < scene->observation.antenna_count; a++)
        draw_waves(light, a, deviation * FRINGE_MICROMETRE, corner);
    return code;
}

void live_light_disturb(const live_light *light, uint64_t frame, double *pistons)
{
    double time = ((double)frame + 0.5) * light->period;
    for (size_t a = 0; a < light->observation->antenna_count; a++) {
        pistons[a] = 0;
        for (const live_wave *wave = light->waves[a]; wave < light->waves[a] + LIVE_WAVES; wave++)
            pistons[a] += wave->height * sin(wave->rate * time + wave->phase);
    }
    for (const live_mishap *it = light->mishaps; it < light->mishaps + light->mishap_count; it++)
        pistons[it->aperture] += frame >= it->first ? it->jump : 0;
}

static uint64_t dark_apertures(const live_light *self, uint64_t frame)
{
    uint64_t dark = 0;
    for (const live_mishap *it = self->mishaps; it < self->mishaps + self->mishap_count; it++)
        dark |= (uint64_t)(frame >= it->first && frame - it->first < it->dark) << it->aperture;
    return dark;
}

/* The mean over a flat channel. Without the loss of contrast, fringes would come back undimmed at
 * every multiple of the channels' coherence length. */
static aom_complex fringe_of(const aom_observation *observation, size_t channel, double path)
{
    double delay = path / AOM_LIGHT_SPEED, smear = M_PI * observation->channel_width * delay;
    return aom_polar(smear == 0 ? 1 : sin(smear) / smear,
                     2 * M_PI * observation->frequencies[channel] * delay);
}

void live_light_expose(const live_light *light, uint64_t frame, const aom_complex *source,
                       const double *paths, float *seen)
{
    size_t count = light->observation->antenna_count, channels = light->observation->channels;
    uint64_t dark = dark_apertures(light, frame);
    uint64_t sample = frame * (count * (count - 1) / 2) * channels;
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++) {
            bool lit = ((dark >> a | dark >> b) & 1) == 0;
            for (size_t c = 0; c < channels; c++, source++) {
                aom_complex value = aom_draw_noise(light->seed, light->noise, sample++);
                aom_complex fringe = fringe_of(light->observation, c, paths[a] - paths[b]);
                value = lit ? aom_plus(value, aom_times(*source, fringe)) : value;
                *seen++ = (float)value.re;
                *seen++ = (float)value.im;
            }
        }
    }
}

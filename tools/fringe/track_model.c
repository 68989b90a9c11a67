#include "fringe/track_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/path.h"

#define STREAM_PREFIX "stream:"

const kit_option track_model_options[] = {
    {.name = "model",
     .value = "SOURCE",
     .help = "a UVFITS file or stream:NAME; default: a point at the phase centre"},
    {.name = "apertures", .value = "N", .help = "a UVFITS model gives these and the channels"},
    {.name = "frequency", .value = "HZ", .help = "the first channel's centre"},
    {.name = "channels", .value = "N", .help = "default 1"},
    {.name = "channel-width", .value = "HZ", .help = "negative if frequencies fall"},
    {.name = "wavelengths", .value = "UM,UM,...", .help = "each channel's, instead of those three"},
    {.name = "noise", .value = "SIGMA", .help = "of a sample's parts; required under 3 channels"},
    {0},
};

static int refuse_any(const kit_arguments *given, const char *const *names, const char *because,
                      aom_error *error)
{
    for (; *names; names++)
        if (kit_option_text(given, *names))
            return aom_fail(error, KIT_WRONG_USAGE, "%s; leave out --%s", because, *names);
    return 0;
}

static int read_wavelengths(track_model *self, const char *list, aom_error *error)
{
    for (const char *at = list;; at++) {
        if (self->tracking.channels == AOM_TRACK_MAX_CHANNELS)
            return aom_fail(error, KIT_WRONG_USAGE, "--wavelengths has over %d channels",
                            AOM_TRACK_MAX_CHANNELS);
        int length = (int)strcspn(at, ",");
        double wavelength = 0;
        int code = kit_parse_number("wavelengths", aom_path_format("%.*s", length, at).text, 1e-2,
                                    1e10, &wavelength, error);
        if (code != 0)
            return code;
        self->frequencies[self->tracking.channels++] =
            AOM_LIGHT_SPEED / (wavelength * FRINGE_MICROMETRE);
        at += length;
        if (!*at)
            return 0;
    }
}

static int read_frequencies(track_model *self, const kit_arguments *given, aom_error *error)
{
    double first = 0, width = 0;
    size_t *channels = &self->tracking.channels;
    *channels = 1;
    int code = kit_option_number(given, "frequency", 1e4, 1e20, &first, error);
    if (code == 0)
        code = kit_option_count(given, "channels", 1, AOM_TRACK_MAX_CHANNELS, channels, error);
    if (code == 0)
        code = kit_option_number(given, "channel-width", -1e20, 1e20, &width, error);
    if (code == 0 && *channels > 1 && width == 0)
        return aom_fail(error, KIT_WRONG_USAGE, "several channels need --channel-width, in Hz");
    for (size_t c = 0; code == 0 && c < *channels; c++)
        self->frequencies[c] = first + (double)c * width;
    return code;
}

static const char *const instrument_options[] = {"apertures", "wavelengths",   "frequency",
                                                 "channels",  "channel-width", NULL};

static int read_instrument(track_model *self, const kit_arguments *given, aom_error *error)
{
    const char *list = kit_option_text(given, "wavelengths");
    if (!kit_option_text(given, "apertures") || !(list || kit_option_text(given, "frequency")))
        return aom_fail(error, KIT_WRONG_USAGE,
                        "give --apertures with --frequency or --wavelengths, or a UVFITS --model");
    int code = kit_option_count(given, "apertures", 2, AOM_TRACK_MAX_APERTURES,
                                &self->tracking.apertures, error);
    if (code == 0 && list)
        code = refuse_any(given, instrument_options + 2, "--wavelengths gives the channels", error);
    if (code != 0)
        return code;
    return list ? read_wavelengths(self, list, error) : read_frequencies(self, given, error);
}

int track_model_load(track_model *model, const kit_arguments *given, aom_error *error)
{
    const char *source = kit_option_text(given, "model");
    *model = (track_model){.tracking.frequencies = model->frequencies, .known = !source};
    if (source && strncmp(source, STREAM_PREFIX, strlen(STREAM_PREFIX)) == 0)
        model->stream = source + strlen(STREAM_PREFIX);
    else
        model->path = source;
    int code = kit_option_number(given, "noise", 0, 1e50, &model->tracking.noise, error);
    if (code == 0 && model->path)
        code = refuse_any(given, instrument_options, "the model gives the apertures and channels",
                          error);
    if (code == 0)
        code = model->path ? track_table_load(model, error) : read_instrument(model, given, error);
    size_t apertures = model->tracking.apertures;
    model->samples = apertures * (apertures - 1) / 2 * model->tracking.channels;
    return code;
}

void track_model_free(track_model *model)
{
    free(model->dates);
    free(model->values);
}

/* A stream that has gone leaves the last model in use. */
static bool follow(track_model *self, fringe_port *port, aom_complex *values)
{
    aom_frame frame;
    if (fringe_port_tend(port)) {
        self->count = 0;
        if (aom_stream_count(port->stream) == 0)
            aom_log(AOM_LOG_INFO, "waiting for the model: stream \"%s\" has had no frame",
                    port->name);
    }
    if (!port->stream || !aom_stream_peek(port->stream, &frame) || frame.count == self->count ||
        !fringe_port_take(port, &frame, &values->re))
        return false;
    self->count = frame.count;
    return true;
}

bool track_model_next(track_model *model, fringe_port *port, aom_complex *values)
{
    bool changed = model->path ? track_table_next(model, values) : follow(model, port, values);
    model->known = model->known || changed;
    return changed;
}

#include "support/feeding.h"

#include <string.h>

feeding feeding_make(double snr)
{
    static const double pistons[STATION_APERTURES] = {0.3e-6, -7.1e-6, 4.9e-6, 12.2e-6};
    feeding self = {.optics = combiner_make(STATION_APERTURES, STATION_CHANNELS, snr)};
    memcpy(self.optics.pistons, pistons, sizeof pistons);
    return self;
}

void feeding_start(feeding *self, station *where, const char *const *argv)
{
    self->input = station_create(where, "fringes", AOM_FLOAT32, FEEDING_SHAPE);
    station_start(&where->tracker, argv);
    station_await(&where->tracker, "tracking \"fringes\"", 1);
    self->output = station_open(where, "pistons");
}

void feeding_publish(aom_stream *stream, const aom_complex *samples)
{
    aom_error error;
    aom_type type = aom_stream_describe(stream)->type;
    float parts[2 * STATION_SAMPLES];
    for (size_t i = 0; i < STATION_SAMPLES; i++) {
        parts[2 * i] = (float)samples[i].re;
        parts[2 * i + 1] = (float)samples[i].im;
    }
    bool single = type == AOM_FLOAT32 || type == AOM_COMPLEX64;
    assert_ok(aom_stream_write(stream, single ? (const void *)parts : samples, NULL, &error));
}

void feeding_exchange(feeding *self, const aom_complex *samples)
{
    float micrometres[STATION_APERTURES];
    aom_trace_entry entry;
    uint64_t before = aom_stream_count(self->output);
    feeding_publish(self->input, samples);
    assert_int_equal(station_next(self->output, before, micrometres), before + 1);
    assert_true(aom_stream_trace(self->output, 0, &entry));
    assert_int_equal(entry.count, aom_stream_count(self->input));
    for (size_t a = 0; a < STATION_APERTURES; a++)
        self->pistons[a] = 1e-6 * micrometres[a];
}

double feeding_error(feeding *self)
{
    for (int i = 0; i < 4; i++)
        feeding_exchange(self, combiner_expose(&self->optics));
    return error_of(&self->optics, self->pistons);
}

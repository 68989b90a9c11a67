/* A combiner that feeds `aomatmul-fringe track` through the streams "fringes" and "pistons". */
#ifndef TESTS_SUPPORT_FEEDING_H
#define TESTS_SUPPORT_FEEDING_H

#include "support/station.h"

#define FEEDING_SHAPE SHAPE(STATION_BASELINES, STATION_CHANNELS, 2)
#define FEEDING_TRACK(...)                                                                         \
    STATION_TRACK("fringes", "pistons", "--apertures", "4", STATION_BAND, __VA_ARGS__)

typedef struct feeding {
    combiner optics;
    aom_stream *input, *output;
    double pistons[STATION_APERTURES]; /* the last answer, in metres */
} feeding;

/* With pistons of several wavelengths, and no streams. */
feeding feeding_make(double snr);
/* Starts the tracker on a new float32 input, and waits until it tracks. */
void feeding_start(feeding *self, station *where, const char *const *argv);

/* In the stream's own type. */
void feeding_publish(aom_stream *stream, const aom_complex *samples);
/* Publishes, and reads the answer, which must name this frame. */
void feeding_exchange(feeding *self, const aom_complex *samples);
/* Exchanges a few frames, and returns the last answer's worst error, in wavelengths. */
double feeding_error(feeding *self);

#endif

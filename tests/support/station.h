/* aomatmul-fringe's live commands, and perhaps a daemon, in a private directory. Every call fails
 * the test instead of returning an error. */
#ifndef TESTS_SUPPORT_STATION_H
#define TESTS_SUPPORT_STATION_H

#include <aomatmul/sky.h>

#include "support/scene.h"
#include "support/tracked.h"

/* The channels of a combiner that has eight. */
#define STATION_BAND "--frequency", "126e12", "--channels", "8", "--channel-width", "3e12"

enum {
    STATION_APERTURES = 4,
    STATION_CHANNELS = 8,
    STATION_BASELINES = 6,
    STATION_SAMPLES = STATION_BASELINES * STATION_CHANNELS,
    STATION_STREAMS = 8,
};

typedef struct station_program {
    rig_process process;
    aom_path_text log;
} station_program;

typedef struct station {
    rig_scratch scratch;
    rig_daemon daemon;
    station_program tracker, rival, instrument;
    aom_stream *streams[STATION_STREAMS]; /* closed at the end */
    size_t opened;
    aom_path_text layout, sky; /* of station_antennas and station_stars */
} station;

extern const aom_antenna station_antennas[STATION_APERTURES];
/* A binary that they resolve, at RA 0 and Dec -30 degrees. */
extern const aom_component station_stars[2];

/* $MILK_SHM_DIR is the station's meanwhile. Whatever still runs at the end must stop with status 0,
 * which under the sanitizers also means without a leak. */
int station_setup(void **state);
int station_teardown(void **state);
#define station_test(test) cmocka_unit_test_setup_teardown(test, station_setup, station_teardown)

#define STATION_TRACK(...) RIG_ARGV("aomatmul-fringe", "track", "--wait", "block", __VA_ARGS__)
#define STATION_SIMULATE(self, ...)                                                                \
    RIG_ARGV("aomatmul-fringe", "simulate", (self)->layout.text, (self)->sky.text, "--latitude",   \
             "-24.6", "--ra", "0", "--dec", "-30", STATION_BAND, __VA_ARGS__)

void station_start(station_program *program, const char *const *argv);
/* Runs it to its end, with this status and this among its errors. */
void station_refuses(int status, const char *cause, const char *const *argv);
/* Until it has said this so many times. */
void station_await(station_program *program, const char *part, int times);
/* Sends the signal, unless it is 0. The program must then exit with status 0. Returns the report of
 * --json, for json_decref. */
json_t *station_end(station_program *program, int signal);
double station_figure(const json_t *report, const char *key);

/* Replaces any of that name. */
aom_stream *station_create(station *self, const char *name, aom_type type, aom_shape shape);
/* Waits for it to appear. */
aom_stream *station_open(station *self, const char *name);
/* Copies the first frame whose count is not `after`, and returns that count. */
uint64_t station_next(aom_stream *stream, uint64_t after, void *pixels);

#endif

/* The streams of a live instrument, and its pace: by the clock, or in step with whoever answers. */
#ifndef FRINGE_LIVE_LINK_H
#define FRINGE_LIVE_LINK_H

#include <aomatmul/track.h>

#include "fringe/port.h"

enum {
    LIVE_FRINGES,
    LIVE_SOURCE,
    LIVE_COMMANDS,
    LIVE_ANSWERS,
    LIVE_PORTS
};

enum {
    LIVE_LONGEST_DELAY = 16
};

/* All zeros may be closed. */
typedef struct live_link {
    fringe_port ports[LIVE_PORTS];
    size_t apertures, delay;
    int64_t period, due, tended;
    /* In metres: those that the last frames found, the latest first. */
    double commands[LIVE_LONGEST_DELAY][AOM_TRACK_MAX_APERTURES];
    uint64_t answers; /* how many there had been when the frame was sent */
    bool refusing;
    uint64_t late, repeated, refused; /* frames */
} live_link;

int live_link_read(live_link *link, const aom_observation *observation, double period,
                   const kit_arguments *given, aom_error *error);
void live_link_close(live_link *link);

/* Both of these wait, and end with ECANCELED at Ctrl-C. */
/* Once the next frame is due, tells where the delay lines are in it. */
int live_link_begin(live_link *link, const double **lines);
/* In lock-step, returns once the frame has been answered. */
int live_link_send(live_link *link, const float *fringes);

/* Publishes the source's own visibilities, if that was asked for. */
void live_link_show(live_link *link, const aom_complex *source);

#endif

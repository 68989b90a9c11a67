/* One daemon with three loops, whose frames go on whatever else is being done or awaited. */
#ifndef TESTS_SOAK_SOAK_H
#define TESTS_SOAK_SOAK_H

#include "soak/track.h"

enum {
    PLAIN,
    FILTERED,
    SPLIT,
    TRACKS
};

typedef struct soak {
    scene *scene;
    track track[TRACKS];
    uint64_t seed;     /* of what happens; the frames have their own */
    const char *plant; /* a fault of tests/mock/plant.c, or NULL */
    int line;          /* to the control socket */
} soak;

/* Starts the daemon, or starts it again after its death, and joins every loop. */
void soak_launch(soak *self);
/* The bytes that the daemon has from its allocator. */
long soak_allocated(soak *self);
uint32_t soak_draw(soak *self, uint32_t below);
uint64_t soak_frames(const soak *self);

/* So many times, one frame to each loop that is not paused, all at once. */
void soak_flow(soak *self, unsigned times);
/* Until that part of the loop's status, as for `inquire`, contains `part` or, for NULL, is gone. */
void soak_flow_until(soak *self, const track *on, const char *path, const char *part);
/* Until the daemon has no client but `line`. */
void soak_flow_until_alone(soak *self);
/* Until a command of the `next` set has come. */
void soak_flow_until_changed(soak *self, track *on);
/* Until the request that was sent on `line` is refused with these words or, for NULL, succeeds. */
void soak_flow_until_reply(soak *self, const char *refusal);

/* A request's line. `more` is "", or further members that begin with a comma. */
aom_path_text soak_request(const track *on, const char *command, const char *more);
/* The loop must be open for this reason, and hold its mirror. Closes it. */
void soak_reclose(soak *self, track *on, const char *reason);

#endif

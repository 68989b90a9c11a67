/* A linear instrument around a loop "ho": the sensor sees an aberration plus the mirror.
 * It runs in the test's process, and waits for each frame to end before it sends the next. */
#ifndef TESTS_SUPPORT_PLANT_H
#define TESTS_SUPPORT_PLANT_H

#include "support/scene.h"

#define PLANT_MEMORY 8

typedef struct plant {
    scene *scene;
    client *loop;
    size_t actuators, pixels;
    aom_shape sensor;

    /* frame = rest + response x (aberration + the mirror, `delay` frames ago) + noise */
    double *response; /* pixels for each actuator; random to begin with */
    double *rest, *aberration;
    double delay; /* 1 to begin with: a frame sees the command that answered the one before */
    double noise; /* the most in a pixel */

    double *mirror; /* what the output held before each of the last frames, newest first */
    double *seen;   /* the wavefront in the last frame */
    double *image;  /* that frame without its noise */
    bool exposed;
    /* Of the commands that answered frames: each actuator's extremes, and the largest step. */
    double *least, *most, longest_step;
} plant;

/* Creates the streams, and gives the loop a matrix of zeros. */
plant *plant_add(scene *within, aom_shape mirror, aom_shape sensor);
void plant_free(plant *self);
/* Starts the daemon with the loop open. */
void plant_start(plant *self);
/* Writes a shape to the output, as another program would, and lets the sensor catch up. */
void plant_bend(plant *self, const double *shape);
void plant_read_mirror(const plant *self, double *shape);

void plant_send(plant *self);
/* One frame, to its end. */
aom_outcome plant_step(plant *self);
/* Each frame must have that outcome. */
void plant_run(plant *self, size_t frames, aom_outcome outcome);

/* Starts aomatmul-ctl --json with these arguments, as the scene's other process. */
#define plant_ask(self, ...)                                                                       \
    plant_launch(self, RIG_ARGV("aomatmul-ctl", "-s", (self)->scene->daemon.socket.text, "--json", \
                                __VA_ARGS__))
void plant_launch(plant *self, const char *const *argv);
/* Waits for it to exit with this status, and returns all that it said in `out`. */
said plant_answer(plant *self, int status);
/* The same, with frames flowing meanwhile. */
said plant_serve(plant *self, int status);
/* A number in the JSON that it printed. */
double plant_number(const said *answer, const char *key);

/* A file's elements, of which there must be `count`. The caller frees them. */
double *plant_load(const char *path, size_t count);

#endif

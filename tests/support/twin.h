/* A loop of the daemon and its float64 model, in lockstep.
 *
 *     twin *ho = twin_add(*state, "ho", 40, 6, 6);
 *     model_fill(&ho->model, MODEL_GAIN, 0.5);
 *     twin_start(ho, "closed");
 *     twin_run(ho, 100);
 *     twin_free(ho);
 */
#ifndef TESTS_SUPPORT_TWIN_H
#define TESTS_SUPPORT_TWIN_H

#include "support/model.h"
#include "support/scene.h"

/* The relative L2 distance within which the two must agree. */
#define TWIN_TOLERANCE 1e-4

enum {
    TWIN_PUBLISHED = 4
};

typedef struct twin {
    scene *scene;
    client *loop; /* its `frame` is the next to be sent */
    model model;

    /* Set these, and the model's arrays, before twin_configure. */
    aom_type type;      /* float32 */
    bool publishes;     /* I, s, y and c, which are then compared too */
    bool outputs_first; /* how the projection and the response are saved */
    double max_gap;     /* so long that no test's pause counts */

    double *found; /* the output, when it was last read */
    aom_stream *add, *published[TWIN_PUBLISHED];
} twin;

/* With a random matrix, which takes frames of about 1 to modes of about 1. */
twin *twin_add(scene *within, const char *name, size_t pixels, size_t modes, size_t actuators);
void twin_free(twin *self);
/* Configures one of the model's arrays with random values that float32 holds exactly. */
double *twin_draw(twin *self, model_key key, double least, double most);
/* Writes one of the model's arrays to a file. */
aom_path_text twin_save(const twin *self, model_key key);

/* Creates the streams, with the offset on the mirror, and turns the model into keys. An array whose
 * elements are all equal is given as a number. */
void twin_configure(twin *self);
/* Waits for "open" or "closed", which the model then is too, and opens the streams anew. */
void twin_join(twin *self, const char *state);
/* For a scene of one loop: configures it to start in that state, launches, and joins. */
void twin_start(twin *self, const char *state);

/* Each of these acts on both. */
void twin_open_loop(twin *self);
void twin_close_loop(twin *self);
/* Writes the model's `mirror` to the output, as another program would. */
void twin_write_mirror(twin *self);
/* Writes the model's MODEL_ADD to its stream. */
void twin_write_add(twin *self);

/* Reads the output into `found`. */
const double *twin_read(twin *self);
/* Fails unless the output agrees with the model's mirror. */
void twin_compare(twin *self);
/* Waits for the end of the frame that was sent last, and gives it to the model. Fails unless the
 * outcomes and the mirrors agree. */
aom_outcome twin_follow(twin *self);
/* Sends `frame`, and follows it. */
aom_outcome twin_exchange(twin *self);
/* Exchanges random frames from [-1, 1), none of which may be rejected. */
void twin_run(twin *self, size_t frames);

#endif

/* One loop of a scene as its user sees it: the streams, and a float64 model of the command. */
#ifndef TESTS_SUPPORT_CLIENT_H
#define TESTS_SUPPORT_CLIENT_H

#include <aomatmul/sync.h>

#include "support/gpu_pixels.h"

#include "base/clock.h"
#include "rig/camera.h"
#include "rig/scratch.h"

/* In NumPy's order. */
#define SHAPE(...)                                                                                 \
    ((aom_shape){(int)(sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t)), {__VA_ARGS__}})

typedef struct client {
    const rig_scratch *scratch;
    /* What the configuration will say. */
    char name[32], input[40], output[40], sync_name[40], keys[1024];
    aom_path_text matrix_file;

    /* The model: alpha * matrix x (frame - reference) + offset. A test that configures one of
     * these sets it here too. The matrix lies row after row; the vectors begin as zeros. */
    size_t rows, columns;
    float *matrix;
    double alpha, *reference, *offset;

    double *frame;  /* the next to be sent; after that, as the input's type rounded it */
    float *command; /* the last that was read */
    rig_camera camera;
    gpu_pixels on_gpu; /* the input's, if they are there */
    aom_stream *sync;
    uint64_t seed;
} client;

void client_open(client *self, const rig_scratch *scratch, const char *name, size_t rows,
                 size_t columns);
void client_close(client *self);
/* Appends to the loop's configuration. */
void client_keys(client *self, const char *format, ...) AOM_PRINTF(2, 3);

/* Saves an array among the scratch files; the name's ending picks the format. */
aom_path_text client_save(const client *self, const char *name, aom_type type, aom_shape shape,
                          const void *values);
/* Gives the model a new random matrix, and writes that to a .npy file. */
void client_draw_matrix(client *self, const char *path);
/* Fills `values` from [-1, 1). */
void client_draw(client *self, double *values, size_t count);

/* Each replaces a stream of that name. */
void client_create_input(client *self, aom_type type, aom_shape shape);
void client_create_input_on_gpu(client *self, aom_type type, aom_shape shape, bool ring);
void client_create_output(client *self, aom_shape shape);
void client_open_sync(client *self);

/* Publishes `frame`, in the input's type. */
void client_send(client *self);
/* Publishes a new random frame. */
void client_send_random(client *self);
/* Reads the command that answers the last frame sent, and checks it. */
void client_expect(client *self);
/* Both of those. */
void client_exchange(client *self);
/* Fails unless `command` is within a relative L2 distance of 1e-5 of the model's. */
void client_check(const client *self);

/* Waits until a stream that the loop publishes shows the last frame sent. */
void client_await_answer(const client *self, const aom_stream *stream);

void client_post(client *self, aom_semptr semaphore);
void client_await(client *self, aom_semptr semaphore);
/* Takes every post, and tells how many there were. */
unsigned client_drain(client *self, aom_semptr semaphore);
aom_sync_row client_row(const client *self, size_t row);
/* Waits for semptr5, and returns row 0. */
aom_sync_row client_await_end(client *self);

#endif

/* A stream whose pixels are in cuda:0's memory, as milk makes one. It goes through the driver
 * alone, and shares no code with the daemon. */
#ifndef TESTS_SUPPORT_GPU_PIXELS_H
#define TESTS_SUPPORT_GPU_PIXELS_H

#include "support/raw_stream.h"

typedef struct gpu_pixels {
    void *driver;
    uint64_t address; /* 0 for none */
} gpu_pixels;

/* Skips the test if there is no GPU. */
void gpu_require(void);
/* Allocates `bytes`, and replaces the stream's file by one with their handle. */
gpu_pixels gpu_pixels_create(const char *directory, const char *name, raw_recipe recipe,
                             size_t bytes);
/* Publishes one frame. */
void gpu_pixels_send(const gpu_pixels *self, aom_stream *stream, const void *pixels);
/* Takes all of the card's memory but `spare` bytes. */
gpu_pixels gpu_pixels_hog(size_t spare);
size_t gpu_free_bytes(void);
void gpu_pixels_free(gpu_pixels *self);

#endif

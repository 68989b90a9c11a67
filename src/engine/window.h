/* A stream's pixels as one GPU sees them, and other data that is put where its kernels can read. */
#ifndef AOM_ENGINE_WINDOW_H
#define AOM_ENGINE_WINDOW_H

#include <aomatmul/multiplier.h>

typedef struct aom_window_spec {
    int gpu;
    void *host;         /* page-aligned memory to pin; or NULL, and */
    const void *handle; /* the 64 bytes by which CUDA shares another process's allocation */
    size_t bytes, frame_bytes;
} aom_window_spec;

typedef struct aom_window aom_window;

struct aom_window {
    int gpu;
    const char *base; /* the GPU's address */
    /* Only behind a handle: copies a frame to the host, where it stays until the next. NULL if the
     * GPU has failed. Fit for a frame's path. */
    const void *(*fetch)(aom_window *, const void *frame, aom_error *);
    /* No frame may be using it. This may wait for the GPU. */
    void (*close)(aom_window *);
};

int aom_window_open(aom_devices *devices, const aom_window_spec *spec, aom_window **window,
                    aom_error *error);

/* Copies `bytes` to that GPU, and gives their address there. */
int aom_devices_deposit(aom_devices *devices, int gpu, const void *data, size_t bytes,
                        const void **address, aom_error *error);
/* Accepts NULL. */
void aom_devices_withdraw(aom_devices *devices, int gpu, const void *address);

#endif

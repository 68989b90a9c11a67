/* The first thing that the library asks of the offline CUDA module. */
#ifndef AOM_RECON_GPUS_H
#define AOM_RECON_GPUS_H

#include <stdbool.h>
#include <stddef.h>

#include <aomatmul/error.h>

/* A stream and memory that an aom_compute keeps on a GPU, for whichever job is in hand. */
typedef struct aom_workspace aom_workspace;

typedef struct aom_gpus_table {
    const char *version;
    int (*count)(int *gpus, aom_error *);
    /* Starts the card, if it has not been used yet. */
    int (*free_memory)(int gpu, size_t *bytes, aom_error *);
    int (*open_workspace)(int gpu, aom_workspace **, aom_error *);
    void (*close_workspace)(aom_workspace *);
    /* The bytes that it holds, on the host or on its GPU. */
    size_t (*workspace_bytes)(const aom_workspace *, bool host);
} aom_gpus_table;

#define AOM_GPUS_SYMBOL "aom_cuda_gpus"

#endif

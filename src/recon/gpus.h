/* The first thing that the library asks of the offline CUDA module. */
#ifndef AOM_RECON_GPUS_H
#define AOM_RECON_GPUS_H

#include <stddef.h>

#include <aomatmul/error.h>

typedef struct aom_gpus_table {
    const char *version;
    int (*count)(int *gpus, aom_error *);
    /* Starts the card, if it has not been used yet. */
    int (*free_memory)(int gpu, size_t *bytes, aom_error *);
} aom_gpus_table;

#define AOM_GPUS_SYMBOL "aom_cuda_gpus"

#endif

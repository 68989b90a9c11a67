/* What the multiplier's own files share. */
#ifndef AOM_MULTIPLIER_INTERNAL_H
#define AOM_MULTIPLIER_INTERNAL_H

#include "multiplier/partition.h"

/* One partition's part of a matrix. */
typedef struct aom_share {
    aom_prepared *block;
    size_t first_row, first_column;
} aom_share;

struct aom_matrix {
    size_t rows, columns;
    aom_axis split;
    float *input; /* the first share's inbox where that holds every column, else own_input */
    float *own_input;
    size_t shares; /* partitions beyond these have nothing to do */
    aom_share share[AOM_MAX_PARTITIONS];
};

struct aom_multiplier {
    aom_devices *own_devices;
    aom_axis split;
    bool has_deadline; /* any of its engines */
    pthread_mutex_t preparing;
    double weight[AOM_MAX_PARTITIONS]; /* under `preparing` */
    int node[AOM_MAX_PARTITIONS];
    const aom_matrix *current; /* of the latest frame */
    size_t partitions;
    aom_partition partition[AOM_MAX_PARTITIONS];
};

/* A multiplier around engines that already exist. It takes them over, even if it fails. */
int aom_multiplier_adopt(const aom_multiplier_config *config, aom_engine *const *engines,
                         aom_multiplier **multiplier, aom_error *error);

#endif

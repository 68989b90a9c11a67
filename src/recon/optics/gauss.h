/* Gauss-Legendre rules. */
#ifndef AOM_RECON_OPTICS_GAUSS_H
#define AOM_RECON_OPTICS_GAUSS_H

#define AOM_GAUSS_MAX_NODES 48

/* On the interval from 0 to 1. */
typedef struct aom_gauss {
    int count;
    double node[AOM_GAUSS_MAX_NODES], weight[AOM_GAUSS_MAX_NODES];
} aom_gauss;

aom_gauss aom_gauss_rule(int count);

#endif

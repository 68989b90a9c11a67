/* The mirror's influence functions, as the phase points of one target see them. The matrix H, of
 * points by actuators, is never stored: it is the product of one narrow band for each axis. */
#ifndef AOM_RECON_OPTICS_MIRROR_H
#define AOM_RECON_OPTICS_MIRROR_H

#include "recon/optics/optics.h"

/* One row or column of actuators, along the phase's grid. */
typedef struct aom_profile {
    size_t first, end; /* it is 0 elsewhere */
    double *values;    /* at every point */
} aom_profile;

typedef struct aom_footprint {
    const aom_optics *optics;
    aom_profile *along[2];
    double *values;
    double *means; /* of each valid actuator's influence over the pupil */
} aom_footprint;

/* Close it even if this fails. */
int aom_footprint_open(aom_footprint *footprint, const aom_optics *optics, aom_direction direction,
                       aom_error *error);
void aom_footprint_close(aom_footprint *footprint);

/* A column of H, as an image. */
void aom_footprint_draw(const aom_footprint *footprint, size_t actuator, double *image);
/* Of an influence, over the pupil. */
double aom_footprint_mean_square(const aom_footprint *footprint, size_t actuator);
/* sums += factor Ht image. `row` is scratch for one of the image's. */
void aom_footprint_project(const aom_footprint *footprint, const double *image, double factor,
                           double *sums, double *row);

/* The slope, in radians, that a metre of the actuator's command gives. */
double aom_mirror_slope(const aom_optics *optics, const aom_site *actuator, const aom_site *slope);

#endif

/* A model of the sky: components, from a FITS table or from memory. */
#ifndef AOMATMUL_SKY_H
#define AOMATMUL_SKY_H

#include <stdbool.h>
#include <stddef.h>

#include "error.h"

#define AOM_SKY_FREQUENCY 200e6 /* Hz, at which a power law has its `flux` */
#define AOM_MAX_SHAPELET_ORDER 100
#define AOM_MAX_TABLE_SHAPELETS 1000000 /* their names stay in memory; terms are not counted */

typedef enum aom_component_shape {
    AOM_POINT,
    AOM_GAUSSIAN,
    AOM_SHAPELET
} aom_component_shape;

typedef struct aom_shapelet_term {
    int n1, n2; /* orders along the major and the minor axis */
    double coefficient;
} aom_shapelet_term;

typedef struct aom_flux_point {
    double frequency, flux;
} aom_flux_point;

/* Angles are in radians, and fluxes in Jy. */
typedef struct aom_component {
    aom_component_shape shape;
    bool continued; /* aom_sky_read sets this in each part of a shapelet but the first */
    double ra, dec;
    double major, minor, angle; /* full widths at half maximum; east of north */
    const aom_shapelet_term *terms;
    size_t term_count;

    /* Stokes I is flux r^index exp(curvature ln^2 r), with r the frequency over AOM_SKY_FREQUENCY,
     * unless there are points. Those are in order of rising frequency. */
    double flux, index, curvature;
    const aom_flux_point *points;
    size_t point_count;

    /* V = circular I, and Q + iU = linear I exp(2i (linear_angle + rotation_measure lambda^2)). */
    double circular, linear, linear_angle, rotation_measure;
} aom_component;

/* I, Q, U and V. A list is interpolated and extrapolated log-log, or linearly between fluxes that
 * are not both positive. */
AOM_API void aom_component_stokes(const aom_component *component, double frequency,
                                  double stokes[4]);

/* One thread at a time may use it. */
typedef struct aom_sky aom_sky;

/* Checks every row of the table, which docs/fringe-files.md describes, and keeps the file open. */
AOM_API int aom_sky_open(const char *path, aom_sky **sky, aom_error *error);
/* Checks the components, which must outlast the sky. */
AOM_API int aom_sky_of(const aom_component *components, size_t count, aom_sky **sky,
                       aom_error *error);
/* Accepts NULL. */
AOM_API void aom_sky_close(aom_sky *sky);

typedef struct aom_sky_info {
    size_t points, gaussians, shapelets, terms;
    double ra, dec; /* the components' mean direction, weighted by their absolute fluxes */
} aom_sky_info;

AOM_API const aom_sky_info *aom_sky_describe(const aom_sky *sky);

/* Anything but 0 ends the reading. The components last only for the call. */
typedef int aom_sky_visitor(void *context, const aom_component *components, size_t count,
                            aom_error *error);
/* Goes through the whole sky in chunks of at most `most` points, Gaussians and shapelet terms
 * together, in memory that is bounded by that. A shapelet may come as several, each with some of
 * its terms. */
AOM_API int aom_sky_read(aom_sky *sky, size_t most, aom_sky_visitor *visit, void *context,
                         aom_error *error);

#endif

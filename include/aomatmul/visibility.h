/* An interferometer, and what it measures. Angles are in radians, and all else is in SI units. */
#ifndef AOMATMUL_VISIBILITY_H
#define AOMATMUL_VISIBILITY_H

#include <stddef.h>
#include <stdint.h>

#include "error.h"

#define AOM_LIGHT_SPEED 299792458.0
#define AOM_MAX_ANTENNAS 2047 /* as many as UVFITS can number */
#define AOM_MAX_CHANNELS 65536

/* Laid out as C's double complex and C++'s std::complex<double>. */
typedef struct aom_complex {
    double re, im;
} aom_complex;

typedef struct aom_antenna {
    char name[32];
    double east, north, height; /* from the site */
} aom_antenna;

typedef struct aom_antennas {
    aom_antenna *at;
    size_t count;
} aom_antennas;

/* Reads a layout file, which docs/fringe-files.md describes. */
AOM_API int aom_antennas_load(const char *path, aom_antennas *antennas, aom_error *error);
/* Accepts all zeros. */
AOM_API void aom_antennas_free(aom_antennas *antennas);

typedef struct aom_observation {
    const aom_antenna *antennas;
    size_t antenna_count;
    double latitude, longitude, altitude; /* of the site: geodetic, and east is positive */
    double ra, dec;                       /* the phase centre */
    double date;                          /* of the start: UTC, as a modified Julian date */
    double lst;                           /* the local sidereal time then */
    const double *frequencies;            /* each channel's centre */
    size_t channels;
    double channel_width;
} aom_observation;

/* The apparent local sidereal time at a modified Julian date, from 0 to 2 pi. UT1 is taken as
 * UTC. */
AOM_API double aom_sidereal_time(double date, double longitude);

/* One pair of antennas at one time. */
typedef struct aom_baseline {
    uint32_t first, second; /* indices of antennas; equal for an autocorrelation */
    double uvw[3];          /* the first less the second, in metres */
    double time;            /* the middle of the integration, in seconds from the start */
    double duration;
} aom_baseline;

/* X is north-south. The first letter is the first antenna's. */
enum {
    AOM_XX,
    AOM_XY,
    AOM_YX,
    AOM_YY,
    AOM_PRODUCTS
};

/* A source at (l, m, n) adds exp(+2 pi i (u l + v m + w (n - 1))), with uvw in wavelengths. */
typedef struct aom_visibilities {
    size_t rows, channels;
    aom_baseline *baselines; /* one for each row */
    aom_complex *values;     /* [row][channel][product] */
    float *weights;          /* likewise; a sample without a positive one is flagged */
} aom_visibilities;

/* All zeros. Afterwards `rows` may be lowered, and raised again as far. */
AOM_API int aom_visibilities_create(size_t rows, size_t channels, aom_visibilities *visibilities,
                                    aom_error *error);
/* Accepts all zeros. */
AOM_API void aom_visibilities_free(aom_visibilities *visibilities);

#endif

/* Integrands with known integrals, as a caller of the library would write them. */
#ifndef TESTS_SUPPORT_INTEGRANDS_H
#define TESTS_SUPPORT_INTEGRANDS_H

#include <aomatmul/lattice.h>

typedef enum integrand_name {
    /* These round alike on every device. */
    INTEGRAND_LINE,       /* (member + 1) x, in one dimension */
    INTEGRAND_PRODUCT,    /* x y z */
    INTEGRAND_COORDINATE, /* x[member], in as many dimensions as there can be */
    INTEGRAND_CORNER,     /* c where x y < c, else 0, with c = data[member]: c^2 (1 - ln c) */
    /* Kolmogorov turbulence, with r0 and the aperture's width 1. */
    INTEGRAND_SLOPE, /* the variance of a slope, in four dimensions and singular */
    INTEGRAND_EDGES, /* the covariance of x slopes, (member % ROW, member / ROW) apart */
    INTEGRAND_TILT,  /* the variance of Zernike tilt, in polar coordinates */
    INTEGRANDS,
} integrand_name;

#define INTEGRAND_ROW 200
#define INTEGRAND_SLOPE_VARIANCE 6.4050883
#define INTEGRAND_TILT_VARIANCE 0.448879

aom_integrand integrand_named(integrand_name name);

#endif

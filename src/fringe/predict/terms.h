/* The kernels: the sum over emitters, for the rows of one part in one channel. */
#ifndef AOM_FRINGE_PREDICT_TERMS_H
#define AOM_FRINGE_PREDICT_TERMS_H

#include "fringe/predict/emitters.h"
#include "fringe/predict/plan.h"

enum {
    AOM_STOKES = 4,
    AOM_TILE = 256 /* emitters at a time, in double */
};

/* A Gaussian beam at one time and frequency. */
typedef struct aom_taper {
    aom_bearing pointing;
    double steepness; /* 1 / (2 sigma^2); 0 is flat */
} aom_taper;

typedef struct aom_terms {
    const aom_part *part;
    double frequency;
    const aom_taper *taper_of[AOM_PART_STATIONS]; /* NULL is flat */
    /* What the kernels add to: I, Q, U and V, for each of the part's links. */
    aom_complex (*sums)[AOM_PART_LINKS];
    void *phasors; /* room for an aom_phasors for each station, aligned to a cache line */
} aom_terms;

/* What one station sees of a tile of emitters: its beam times exp(2 pi i (u l + v m + ...)). */
typedef struct aom_phasors {
    double re[AOM_TILE], im[AOM_TILE];
} aom_phasors;

/* Each takes emitters of one shape. */
typedef void aom_terms_kernel(const aom_terms *terms, const aom_emitter *emitters, size_t count);
/* For points or Gaussians. */
aom_terms_kernel aom_terms_add_double, aom_terms_add_mixed;
aom_terms_kernel aom_terms_add_shapelets;
/* Only fills terms->phasors, for at most AOM_TILE. */
aom_terms_kernel aom_terms_phasors_double;

#endif

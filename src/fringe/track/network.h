/* From what baselines measure to what apertures have. */
#ifndef AOM_FRINGE_TRACK_NETWORK_H
#define AOM_FRINGE_TRACK_NETWORK_H

#include "fringe/track/envelope.h"

/* The baseline of two different apertures, in either order. */
static inline size_t aom_pair_index(size_t apertures, size_t a, size_t b)
{
    size_t low = a < b ? a : b, high = a < b ? b : a;
    return low * (2 * apertures - low - 3) / 2 + high - 1;
}

/* Clears each envelope that is in a triangle, but in none whose delays add up to within
 * `tolerance` of zero. `refuted` has room for every baseline. */
void aom_network_prune(size_t apertures, aom_envelope *envelopes, double tolerance, bool *refuted);

/* Each group of apertures that fringes connect, as a tree of its strongest baselines. */
typedef struct aom_network {
    size_t apertures;
    unsigned group_count;
    unsigned group[AOM_TRACK_MAX_APERTURES]; /* from 1; 0 for an aperture by itself */
    size_t order[AOM_TRACK_MAX_APERTURES];   /* parents before their children */
    size_t parent[AOM_TRACK_MAX_APERTURES];  /* a root is its own */
} aom_network;

void aom_network_connect(aom_network *network, size_t apertures, const aom_envelope *envelopes);
/* Takes each group's mean from its values. An aperture by itself gets 0. */
void aom_network_centre(const aom_network *network, double *values);

/* Measurements of a baseline's first aperture less its second. */
typedef struct aom_evidence {
    double sum, weight; /* each times its weight, which is one over its variance; and those */
} aom_evidence;

typedef struct aom_offsets {
    double value[AOM_TRACK_MAX_APERTURES]; /* from the group's root */
    double deviation;                      /* the largest of any two in one group */
    double significant;                    /* the largest difference that noise cannot explain */
} aom_offsets;

/* Weighted least squares. Each baseline of the trees must have weight, and those between groups are
 * passed over. `matrix` has room for the square of the apertures. */
void aom_network_solve(const aom_network *network, const aom_evidence *evidence, double *matrix,
                       aom_offsets *offsets);

#endif

/* What to do next for an integral that has not met its goal. */
#ifndef AOM_RECON_LATTICE_REFINE_H
#define AOM_RECON_LATTICE_REFINE_H

#include <aomatmul/lattice.h>

/* On the same lattice the shifts are pooled with the earlier ones. A larger one starts afresh. */
typedef struct aom_refinement {
    size_t points;
    uint64_t shifts; /* 0 if the budget allows nothing more */
} aom_refinement;

/* `options` has its defaults filled in. */
double aom_refine_goal(const aom_lattice_options *options, double value);
aom_refinement aom_refine(const aom_lattice_options *options, const aom_integral *integral);

#endif

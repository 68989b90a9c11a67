/* What all blocks of channels share: which rows and which solutions belong together.
 *
 * A slot is a run of times in which no direction's solution changes. A cell is one pair of antennas
 * in one slot. A tile is the cells of one first antenna with AOM_SOLVE_LANES consecutive second
 * ones, so that no kernel gathers. A piece is the tiles of some first antennas in one slot, and is
 * the unit of work. Its size depends on the array alone, and so does the order of every sum. */
#ifndef AOM_FRINGE_SOLVE_PLAN_H
#define AOM_FRINGE_SOLVE_PLAN_H

#include <aomatmul/solve.h>

#include "base/anywhere.h"
#include "base/error.h"

#define AOM_SOLVE_LANES ((size_t)8)

/* One direction's interval. */
typedef struct aom_solve_span {
    size_t direction, first_slot, end_slot;
    double time, interval; /* as an aom_gain has them */
} aom_solve_span;

typedef struct aom_solve_plan {
    const aom_gain_problem *problem;
    aom_solve_options options; /* with the defaults filled in */
    size_t antennas, directions;
    size_t padded; /* the antennas, in whole tiles */

    size_t slots, span_count;
    size_t intervals[AOM_MAX_DIRECTIONS];
    aom_solve_span *spans; /* by direction, and then by time */
    size_t *span_of;       /* [slot][direction] */

    size_t tiles, strips; /* in a slot; a strip is a piece without its slot */
    size_t first_tile[AOM_MAX_ANTENNAS + 1];
    size_t first_antenna[AOM_MAX_ANTENNAS + 1]; /* of each strip, and beyond the last */

    size_t *rows;      /* the data's, by cell */
    size_t *first_row; /* of those, for each lane of each tile, and beyond the last */

    size_t blocks, block_channels;
    size_t *channels; /* by rising frequency */

    uint32_t start_antennas[AOM_MAX_ANTENNAS]; /* each one's index in options.start */
} aom_solve_plan;

/* The second antenna of the first lane of an antenna's first tile. */
AOM_ANYWHERE size_t aom_solve_first_partner(size_t antenna)
{
    return (antenna + 1) / AOM_SOLVE_LANES * AOM_SOLVE_LANES;
}

/* aom_compute_require, unless it is so little that asking would take longer than the work. */
int aom_solve_require(const aom_compute *compute, double bytes, double gpu_bytes, aom_error *error);
/* Checks the problem and the options. Whatever the result, end with aom_solve_plan_free. */
int aom_solve_plan_make(aom_solve_plan *plan, const aom_compute *compute,
                        const aom_gain_problem *problem, const aom_solve_options *options,
                        aom_error *error);
void aom_solve_plan_free(aom_solve_plan *plan);

#endif

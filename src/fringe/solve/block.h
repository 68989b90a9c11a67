/* One block of channels while it is solved. plan.h explains the words.
 *
 * Gains are constant over a cell, so its samples are replaced by as many as there are directions:
 * the rows of R, where [models, data] = QR. Every sum of the iteration stays the same. R is
 * triangular, so direction d has only the samples from 0 to d. */
#ifndef AOM_FRINGE_SOLVE_BLOCK_H
#define AOM_FRINGE_SOLVE_BLOCK_H

#include "fringe/solve/node.h"
#include "fringe/solve/plan.h"

typedef float aom_solve_lanes __attribute__((vector_size(AOM_SOLVE_LANES * sizeof(float))));

typedef struct aom_solve_sample {
    aom_solve_lanes re, im;
} aom_solve_sample;

/* For one polarisation of consecutive antennas. */
typedef struct aom_solve_sums {
    aom_solve_sample numerator;
    aom_solve_sample cross; /* more of the numerator: from cross-hands with earlier antennas */
    aom_solve_lanes denominator;
} aom_solve_sums;

typedef struct aom_solve_piece {
    double data_power, model_power;
    double floor;     /* the misfit that no gains could remove */
    double samples;   /* that were used */
    double equations; /* of the parallel hands, that can be independent */
    double misfit;    /* above the floor, at the last subtraction */
} aom_solve_piece;

typedef struct aom_solve_tally {
    size_t live;       /* nodes */
    size_t unknowns;   /* real numbers that the data must fix */
    double change;     /* the sum of |g' - g| / |g| */
    double likeness;   /* to the other directions */
    double cross;      /* the share of the model's power that is in its cross-hands */
    uint64_t partners; /* a bit for each direction that it cannot be told from */
    bool mixed, tied;
} aom_solve_tally;

typedef struct aom_solve_block {
    const aom_solve_plan *plan;
    size_t index;
    bool lent;

    aom_solve_sample *tiles;  /* [slot][tile][product][entry] */
    aom_solve_sums *sums;     /* [piece][direction][antenna / lanes][polarisation] */
    aom_solve_sample *narrow; /* the gains: [span][antenna / lanes][polarisation]; 0 if dead */
    aom_solve_piece *pieces;
    aom_solve_node *nodes;    /* [span][antenna][polarisation] */
    aom_solve_tally *tallies; /* [span] */
    uint32_t *ranks;          /* [slot][antenna][polarisation]: independent parallel-hand samples */

    /* What the models and the data were multiplied by, to suit floats and a start from 1. */
    double model_scale, data_scale;
    aom_solve_piece total;            /* in the caller's units */
    double unknowns, live;            /* of all spans */
    double first_misfit, last_misfit; /* above the floor, and as scaled */
    double pace;    /* how much of the usual steps are left by directions that are nearly alike */
    double scatter; /* the part of the last misfit that may be noise */
    aom_gain_fit fit;
} aom_solve_block;

/* Whether the gains are phases that no factor on the data would change. */
static inline bool aom_solve_is_scale_free(const aom_solve_plan *plan)
{
    return plan->options.phase_only && plan->directions == 1;
}

static inline size_t aom_solve_entries(const aom_solve_plan *plan)
{
    return aom_solve_model_entry(plan->directions) + 2 * plan->directions;
}

static inline size_t aom_solve_tile_samples(const aom_solve_plan *plan)
{
    return plan->slots * plan->tiles * AOM_PRODUCTS * aom_solve_entries(plan);
}

/* The first tile of an antenna. */
static inline aom_solve_sample *aom_solve_tile(const aom_solve_block *block, size_t slot,
                                               size_t antenna)
{
    const aom_solve_plan *plan = block->plan;
    return block->tiles + (slot * plan->tiles + plan->first_tile[antenna]) * AOM_PRODUCTS *
                              aom_solve_entries(plan);
}

static inline aom_solve_node *aom_solve_nodes(const aom_solve_block *block, size_t span)
{
    return block->nodes + span * block->plan->antennas * 2;
}

static inline aom_solve_sample *aom_solve_narrow(const aom_solve_block *block, size_t span)
{
    return block->narrow + span * (block->plan->padded / AOM_SOLVE_LANES) * 2;
}

double aom_solve_block_bytes(const aom_solve_plan *plan);
/* False if there is no memory. Whatever the result, end with aom_solve_block_free. A block for a
 * GPU is lent the room for its tiles, and has no sums; for the CPU, `lent` is NULL. */
bool aom_solve_block_create(aom_solve_block *block, const aom_solve_plan *plan,
                            aom_solve_sample *lent);
void aom_solve_block_free(aom_solve_block *block);
/* The time and the frequency of a span's gains. */
aom_gain aom_solve_block_extent(const aom_solve_block *block, size_t span);
/* Copies a span's gains to where the kernels read them. */
void aom_solve_block_narrow(aom_solve_block *block, size_t span);

/* The stages around the iterations, in their order. Different pieces or spans may be taken at
 * once. */
void aom_solve_condense(aom_solve_block *block, size_t piece);
void aom_solve_scale(aom_solve_block *block);
/* The next three may also run beside each other. */
void aom_solve_find_groups(aom_solve_block *block, size_t span);
void aom_solve_compare_directions(aom_solve_block *block, size_t span);
void aom_solve_count_ranks(aom_solve_block *block, size_t slot);
/* After that span's groups. */
void aom_solve_start(aom_solve_block *block, size_t span);
void aom_solve_find_mixed(aom_solve_block *block);
/* Returns whether the block needs an iteration. */
bool aom_solve_begin(aom_solve_block *block);
void aom_solve_judge(aom_solve_block *block);
/* Once the fit is judged: whether cross-hands measure Y's phase against X's above the noise. */
bool aom_solve_is_tied(const aom_solve_block *block, size_t span);
/* Fills in a gain for each node. */
void aom_solve_conclude(aom_solve_block *block, size_t span, aom_gain *gains);

#endif

/* From a cell's samples to the triangle that stands for them, in double. */
#include <math.h>
#include <string.h>

#include "base/cloned.h"
#include "base/memory.h"
#include "fringe/solve/block.h"

/* Of each diagonal element. It keeps Cholesky's method stable where samples are fewer than
 * directions, and is far below a float's rounding. */
#define RIDGE 1e-12
#define SAMPLES_AHEAD 8

enum {
    MOST_COLUMNS = AOM_MAX_DIRECTIONS + 1
};

/* A lane for each product. */
typedef double four __attribute__((vector_size(AOM_PRODUCTS * sizeof(double))));
typedef int64_t mask __attribute__((vector_size(sizeof(four))));

typedef struct value {
    four re, im;
} value;

typedef struct cell {
    /* Sums of conj(column k) column j, for k <= j, in the order of a tile's entries. The data are
     * the last column. */
    value sums[MOST_COLUMNS * (MOST_COLUMNS + 1) / 2];
    four samples;
} cell;

#define ONLY(where, lanes) ((four)((mask)(lanes) & (where)))

/* With the antennas exchanged, XY and YX change places and all is conjugated. */
AOM_INLINED void load(value *to, const aom_complex *from, bool turned)
{
    size_t xy = turned ? AOM_YX : AOM_XY, yx = turned ? AOM_XY : AOM_YX;
    to->re = (four){from[AOM_XX].re, from[xy].re, from[yx].re, from[AOM_YY].re};
    to->im = (four){from[AOM_XX].im, from[xy].im, from[yx].im, from[AOM_YY].im};
    if (turned)
        to->im = -to->im;
}

AOM_INLINED void load_weights(four *to, const float *from, bool turned)
{
    *to = (four){from[AOM_XX], from[turned ? AOM_YX : AOM_XY], from[turned ? AOM_XY : AOM_YX],
                 from[AOM_YY]};
}

AOM_INLINED void add_sample(cell *self, const aom_gain_problem *problem, size_t at, bool turned)
{
    size_t directions = problem->directions;
    value columns[MOST_COLUMNS];
    four weight, flags;
    load_weights(&weight, problem->data->weights + at, turned);
    mask good = weight > 0;
    four nothing = weight * 0; /* NaN once anything is not finite */
    for (size_t j = 0; j <= directions; j++) {
        const aom_visibilities *from = j < directions ? &problem->models[j] : problem->data;
        load(&columns[j], from->values + at, turned);
        nothing += (columns[j].re + columns[j].im) * 0;
        if (j < directions && from->weights) {
            load_weights(&flags, from->weights + at, turned);
            good &= flags > 0;
        }
    }
    good &= nothing == 0;
    weight = ONLY(good, weight);
    self->samples += ONLY(good, ((four){1, 1, 1, 1}));
    value *sum = self->sums;
    for (size_t j = 0; j <= directions; j++) {
        columns[j] = (value){ONLY(good, columns[j].re), ONLY(good, columns[j].im)};
        four re = weight * columns[j].re, im = weight * columns[j].im;
        for (size_t k = 0; k <= j; k++, sum++) {
            sum->re += columns[k].re * re + columns[k].im * im;
            sum->im += columns[k].re * im - columns[k].im * re;
        }
    }
}

/* A block has only a little of each row, so the processor cannot foresee the next. */
AOM_INLINED void prefetch(const aom_gain_problem *problem, size_t at)
{
    for (size_t j = 0; j <= problem->directions; j++) {
        const aom_visibilities *from =
            j < problem->directions ? &problem->models[j] : problem->data;
        __builtin_prefetch(&from->values[at + AOM_YY].im);
        __builtin_prefetch(&from->values[at]);
        if (from->weights)
            __builtin_prefetch(&from->weights[at]);
    }
}

AOM_INLINED void gather(cell *self, const aom_solve_block *block, size_t number)
{
    const aom_solve_plan *plan = block->plan;
    const aom_visibilities *data = plan->problem->data;
    size_t first = block->index * plan->block_channels;
    size_t end = aom_min_size(first + plan->block_channels, data->channels);
    size_t listed = plan->first_row[plan->slots * plan->tiles * AOM_SOLVE_LANES];
    size_t ahead = 1 + SAMPLES_AHEAD / (end - first);
    memset(self->sums, 0, aom_solve_model_entry(plan->directions + 1) * sizeof *self->sums);
    self->samples = (four){0};
    for (size_t i = plan->first_row[number]; i < plan->first_row[number + 1]; i++) {
        size_t row = plan->rows[i];
        bool turned = data->baselines[row].first > data->baselines[row].second;
        size_t later = plan->rows[i + ahead < listed ? i + ahead : i];
        for (size_t k = first; k < end; k++) {
            prefetch(plan->problem, (later * data->channels + plan->channels[k]) * AOM_PRODUCTS);
            add_sample(self, plan->problem,
                       (row * data->channels + plan->channels[k]) * AOM_PRODUCTS, turned);
        }
    }
}

/* In place. The data's own diagonal element is left as what the models cannot explain. */
AOM_INLINED void factorise(cell *self, size_t directions)
{
    for (size_t k = 0; k < directions; k++)
        self->sums[aom_solve_model_entry(k) + k].re *= 1 + RIDGE;
    for (size_t k = 0; k < directions; k++) {
        four pivot = self->sums[aom_solve_model_entry(k) + k].re, inverse = {0};
        for (size_t p = 0; p < AOM_PRODUCTS; p++)
            inverse[p] = pivot[p] > 0 ? 1 / sqrt(pivot[p]) : 0;
        for (size_t j = k; j <= directions; j++) {
            value *column = &self->sums[aom_solve_model_entry(j)];
            column[k] = (value){column[k].re * inverse, column[k].im * inverse};
            for (size_t i = k + 1; i <= j; i++) {
                const value *left = &self->sums[aom_solve_model_entry(i) + k];
                column[i].re -= left->re * column[k].re + left->im * column[k].im;
                column[i].im -= left->re * column[k].im - left->im * column[k].re;
            }
        }
    }
}

/* Data that are zero throughout were lost, not measured: fitting them would drive a gain to zero
 * for ever. */
AOM_INLINED void store(cell *self, const aom_solve_plan *plan, aom_solve_sample *tile, size_t lane,
                       aom_solve_piece *piece)
{
    size_t directions = plan->directions, stored = aom_solve_model_entry(directions) + directions;
    four data = self->sums[stored].re, models = {0};
    for (size_t d = 0; d < directions; d++)
        models += self->sums[aom_solve_model_entry(d) + d].re;
    factorise(self, directions);
    for (size_t p = 0; p < AOM_PRODUCTS; p++, tile += aom_solve_entries(plan)) {
        if (data[p] == 0)
            continue;
        for (size_t i = 0; i < stored; i++) {
            tile[i].re[lane] = (float)self->sums[i].re[p];
            tile[i].im[lane] = (float)self->sums[i].im[p];
        }
        double floor = self->sums[stored].re[p], samples = self->samples[p];
        piece->data_power += data[p];
        piece->model_power += models[p];
        piece->floor += floor > 0 ? floor : 0;
        piece->samples += samples;
        if (models[p] > 0 && (p == AOM_XX || p == AOM_YY))
            piece->equations += samples < (double)directions ? samples : (double)directions;
    }
}

AOM_CLONED static void condense(aom_solve_block *block, size_t piece, cell *work)
{
    const aom_solve_plan *plan = block->plan;
    size_t slot = piece / plan->strips, strip = piece % plan->strips;
    size_t size = AOM_PRODUCTS * aom_solve_entries(plan);
    size_t first = slot * plan->tiles + plan->first_tile[plan->first_antenna[strip]];
    size_t end = slot * plan->tiles + plan->first_tile[plan->first_antenna[strip + 1]];
    aom_solve_piece sums = {0};
    for (size_t t = first; t < end; t++) {
        memset(block->tiles + t * size, 0, size * sizeof *block->tiles);
        for (size_t lane = 0; lane < AOM_SOLVE_LANES; lane++) {
            size_t number = t * AOM_SOLVE_LANES + lane;
            if (plan->first_row[number] == plan->first_row[number + 1])
                continue;
            gather(work, block, number);
            store(work, plan, block->tiles + t * size, lane, &sums);
        }
    }
    block->pieces[piece] = sums;
}

void aom_solve_condense(aom_solve_block *block, size_t piece)
{
    cell work;
    condense(block, piece, &work);
}

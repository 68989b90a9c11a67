/* One prediction, and the two ways to add up its terms. */
#ifndef AOM_FRINGE_PREDICT_JOB_H
#define AOM_FRINGE_PREDICT_JOB_H

#include <stdatomic.h>

#include <aomatmul/simulate.h>

#include "fringe/predict/emitters.h"
#include "fringe/predict/plan.h"
#include "fringe/stretch.h"

typedef struct aom_adder aom_adder;

typedef struct aom_predict_job {
    aom_compute *compute;
    const aom_observation *observation;
    const aom_prediction *prediction;
    aom_visibilities *visibilities;
    aom_plan plan;

    const aom_adder *adder;
    void *state; /* the adder's */

    aom_emitters emitters; /* of the chunk in hand */
    size_t below;

    aom_stretch stretch;
    double items, items_done, chunk_items; /* points, Gaussians and shapelet terms */
    atomic_size_t bad_row;                 /* from 1 */
} aom_predict_job;

/* On the job's own thread, once that share of the chunk in hand is done. */
int aom_predict_report(aom_predict_job *self, double of_chunk, aom_error *error);

struct aom_adder {
    /* Of the host's memory, beside the plan and the chunk. */
    double (*bytes)(const aom_compute *, const aom_prediction *, size_t rows, size_t channels);
    /* Makes the plan. Whatever the result, end with `close`. */
    int (*open)(aom_predict_job *, aom_error *);
    /* Takes the emitters in hand, which last only for the call. */
    int (*add)(aom_predict_job *, aom_error *);
    /* Leaves I, Q, U and V as each visibility's four values. */
    int (*finish)(aom_predict_job *, aom_error *);
    void (*close)(aom_predict_job *);
};

extern const aom_adder aom_adder_cpu, aom_adder_gpu;

#endif

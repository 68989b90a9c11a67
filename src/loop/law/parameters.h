/* Everything that one frame is computed from. A set's numbers never change once it is made; only
 * the frame's thread writes its results, its state and its scratch. */
#ifndef AOM_LOOP_LAW_PARAMETERS_H
#define AOM_LOOP_LAW_PARAMETERS_H

#include "loop/law/gpu_calibration.h"
#include "loop/law/product.h"

/* The filter's state. Sets share it for as long as it means the same, that is, one projection. */
typedef struct aom_state {
    int holders;
    bool fitted;      /* to the mirror, since it was made or the loop was last closed */
    double *c, *next; /* a frame that is published swaps them */
} aom_state;

/* 0 is no limit; for `clipped`, SIZE_MAX is. */
typedef struct aom_trips {
    uint64_t rejected;
    size_t clipped;
    int64_t clipped_time;
    double flux, stroke;
    bool ramp;
} aom_trips;

/* NULL means that there is no such stage. */
typedef struct aom_parameters {
    size_t modes, outputs;
    uint64_t generation;
    aom_calibration calibration;
    aom_calibration unreferenced; /* only for publish.calibrated */
    aom_gpu_calibration on_gpu;

    aom_product *matrix;
    float *shift; /* scratch, only to normalise before the flux is known: the matrix times all that
                     is subtracted */
    double alpha;
    double *norm; /* 1 / the sum of squares of each row, for mode_norm */

    aom_state *state;
    double *gain, *mult, *limit; /* all three, with a state */
    aom_product *response;
    double delay;
    aom_product *projection;
    aom_product *inverse; /* of the projection, with a state */

    double *offset;
    float *least, *most, *step; /* all three or none; the bounds are rounded inwards */
    int64_t max_gap, ramp_time, gate_timeout;
    aom_trips trips;
    bool ramp_on_stop;
} aom_parameters;

/* Where a loop's matrices go. The first matrix, and any that is large, takes `wide`. */
typedef struct aom_multipliers {
    aom_multiplier *wide;
    aom_multiplier *inline_cpu; /* on the frame's thread alone */
    aom_devices *devices;
    int reader; /* as aom_multiplier_reader, of `wide` */
} aom_multipliers;

/* Below this many elements, one core has answered before a GPU's bus is crossed twice. */
#define AOM_LARGE_MATRIX ((size_t)128 << 10)

/* A set and the recipe that it was made from. */
typedef struct aom_edition {
    const aom_recipe *recipe;
    const aom_parameters *set; /* may be NULL */
} aom_edition;

/* From a resolved recipe. Shares what it can with `before`. */
int aom_parameters_create(const aom_recipe *recipe, const aom_multipliers *multipliers,
                          const aom_edition *before, aom_parameters **parameters, aom_error *error);
/* No frame may be using the set. Accepts NULL. */
void aom_parameters_destroy(aom_parameters *parameters);

/* Its part that makes the matrices. The calibration is in place. */
int aom_parameters_prepare(aom_parameters *set, const aom_recipe *recipe,
                           const aom_multipliers *multipliers, const aom_edition *before,
                           aom_error *error);
/* One actuator's bounds, as float32 can keep them. */
void aom_recipe_bounds(const aom_recipe *recipe, size_t actuator, float *least, float *most);

#endif

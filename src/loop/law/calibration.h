/* From raw pixels to the matrix's input: dark, flat, mask, normalize, minus reference. */
#ifndef AOM_LOOP_LAW_CALIBRATION_H
#define AOM_LOOP_LAW_CALIBRATION_H

#include <aomatmul/sync.h>

#include "loop/recipe/recipe.h"

typedef struct aom_run {
    uint32_t first, count;
} aom_run;

/* The vectors have an element for each pixel that is used. NULL means nothing to do. */
typedef struct aom_calibration {
    size_t pixels, used;
    uint32_t *index; /* of each pixel that is used */
    aom_run *runs;   /* the same, if they lie in stretches long enough to be copied as such */
    size_t run_count;
    double *first;      /* the dark; with the reference too, if nothing comes between them */
    float *float_first; /* the same values, if float32 holds every one exactly */
    float *weight;      /* flat times mask */
    float *reference;
    bool normalize;
    bool summed; /* the flux is wanted, for that or for a trip */
    double min_flux;
    void *gathered; /* scratch */
} aom_calibration;

/* From a resolved recipe. Clear it even if this fails. */
int aom_calibration_init(aom_calibration *calibration, const aom_recipe *recipe,
                         bool with_reference, aom_error *error);
void aom_calibration_clear(aom_calibration *calibration);
bool aom_calibration_same_pixels(const aom_calibration *a, const aom_calibration *b);

/* Where float32 holds both operands exactly, it gives the same difference as float64. */
static inline bool aom_calibration_is_narrow(const aom_calibration *calibration, aom_type type)
{
    return (type == AOM_FLOAT32 || aom_type_size(type) <= 2) &&
           (!calibration->first || calibration->float_first);
}

/* Writes `used` values, whatever the outcome; AOM_PUBLISHED means that they are sound. *flux is set
 * only if it is wanted. Fit for a frame's path. */
aom_outcome aom_calibrate(const aom_calibration *calibration, const void *pixels, aom_type type,
                          float *x, double *flux);
/* The same for some of the used pixels, before the flux is known: they are multiplied by `scale`,
 * and their own flux is added to *flux. False if they are not finite. */
bool aom_calibrate_part(const aom_calibration *calibration, const void *pixels, aom_type type,
                        float *x, const aom_run *part, double scale, double *flux);
/* How many of the first `pixels` are used. */
size_t aom_calibration_used_among(const aom_calibration *calibration, size_t pixels);

#endif

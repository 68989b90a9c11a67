/* Which devices multiply a loop's matrix, and how much of it each gets. */
#ifndef AOM_LOOP_DIVISION_H
#define AOM_LOOP_DIVISION_H

#include "engine/gpu_identity.h"
#include "loop/trial.h"

/* Ways to learn about the host. */
typedef struct aom_survey {
    aom_devices *devices;
    int (*count_gpus)(aom_devices *, aom_error *);
    bool (*identify)(int device, aom_gpu_identity *);
    /* As aom_trial_time. NULL if no device may be opened. */
    int (*time)(aom_devices *, const aom_loop_settings *, const char *, size_t, int64_t *,
                aom_error *);
} aom_survey;

aom_survey aom_survey_of_host(aom_devices *devices);

/* In both, `elements` is the matrix's, or 0 if that is not known yet. They log what they measure.
 */

/* The loop's `devices`, or else the faster of one core and the first GPU. */
void aom_division_devices(const aom_survey *survey, const aom_loop_settings *settings,
                          size_t elements, aom_words *devices);
/* The loop's `weights`, or else by measurement; none where its devices are all alike. */
int aom_division_weights(const aom_survey *survey, const aom_loop_settings *settings,
                         size_t elements, aom_reals *weights, aom_error *error);

#endif

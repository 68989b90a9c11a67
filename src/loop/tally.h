/* What has become of a loop's frames. The frame's thread counts; anyone may read. */
#ifndef AOM_LOOP_TALLY_H
#define AOM_LOOP_TALLY_H

#include <aomatmul/sync.h>

#include "base/histogram.h"
#include "base/json.h"

#define AOM_OUTCOMES (AOM_STOPPED + 1)

typedef struct aom_tally {
    _Atomic uint64_t outcome[AOM_OUTCOMES];
    _Atomic uint64_t missed;
    aom_histogram latency; /* from seeing a frame to having published its command */
} aom_tally;

extern const char *const aom_outcome_names[AOM_OUTCOMES];

/* Frames that were copied whole, or could not be had at all, and gave no command. */
uint64_t aom_tally_rejected(const aom_tally *tally);
/* Adds the counts and the latency to a loop's status. */
void aom_tally_report(const aom_tally *tally, json_t *status);

#endif

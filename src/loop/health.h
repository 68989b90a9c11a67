/* What has gone wrong with a loop's streams or ranks, and what is wrong while they stay attached.
 */
#ifndef AOM_LOOP_HEALTH_H
#define AOM_LOOP_HEALTH_H

#include "base/json.h"
#include "loop/path/path.h"
#include "stream/cursor.h"

typedef enum aom_symptom {
    AOM_INPUT_STALLED,
    AOM_INPUT_UNREADABLE,
    AOM_OUTPUT_STALLED,
    AOM_ADD_STALLED,
    AOM_RANK_STALLED,
    AOM_SYMPTOMS,
} aom_symptom;

/* Starts as zeros. */
typedef struct aom_health {
    uint64_t reattachments, restarts;
    aom_error last; /* its code is 0 if nothing has gone wrong yet */
    int64_t last_at;
    aom_error symptom[AOM_SYMPTOMS];

    aom_stall stall[AOM_SYMPTOMS];
    uint64_t count, usable; /* the input's cnt0 and the frames read whole, at the last round */
    unsigned fruitless;     /* rounds in which only the first of those has moved */
    uint64_t lates[AOM_MAX_PARTITIONS]; /* likewise at the last round */
} aom_health;

/* Logs a fault, and keeps it as the last. */
void aom_health_note(aom_health *health, const char *loop, const aom_error *fault);
/* Takes up the restarts of the input's counter. `input` may be NULL. */
void aom_health_count_restarts(aom_health *health, const char *loop, aom_stream *input);
/* Once in each of the keeper's rounds, while the loop is attached. */
void aom_health_examine(aom_health *health, const aom_path_wiring *wiring);
/* Likewise, for the partitions on other ranks. */
void aom_health_examine_ranks(aom_health *health, const aom_path_wiring *wiring,
                              const aom_multiplier *multiplier);
/* When the streams are given back. */
void aom_health_forget_symptoms(aom_health *health);

/* Why a closed loop is publishing nothing, or NULL. */
const char *aom_health_hindrance(const aom_health *health);
/* Adds to a loop's status, and returns its list of warnings for more to be added. */
json_t *aom_health_report(const aom_health *health, json_t *status);

/* True, with a sentence about it, once the stream's write flag has stayed up. */
bool aom_writer_has_stalled(aom_stall *stall, const aom_stream *stream, aom_error *error);

#endif

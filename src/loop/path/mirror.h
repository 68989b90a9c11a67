/* The output stream, and the command that is on it. Only the frame's thread uses this. */
#ifndef AOM_LOOP_PATH_MIRROR_H
#define AOM_LOOP_PATH_MIRROR_H

#include <aomatmul/stream.h>

#include "loop/law/parameters.h"

/* Tells one write from all others. Zeros are none. */
typedef struct aom_signature {
    uint64_t inode, count;
} aom_signature;

typedef struct aom_mirror {
    aom_signature *last_write; /* the loop's; outlives the mirror */
    aom_stream *stream;
    size_t count;
    uint64_t seen; /* the stream's cnt0 after the last write or look */
    float *held;   /* finite */
    float *next;   /* where the next command is built */
    float *excess; /* what the clip added to it */
    size_t clipped;
    bool jolted; /* `held` has changed outside a frame */
} aom_mirror;

typedef enum aom_touch {
    AOM_UNTOUCHED,
    AOM_WRITTEN, /* by another process */
    AOM_RECREATED,
} aom_touch;

/* Clear it even if this fails. */
bool aom_mirror_init(aom_mirror *mirror, aom_stream *stream, aom_signature *last_write);
void aom_mirror_clear(aom_mirror *mirror);

aom_touch aom_mirror_touch(const aom_mirror *mirror);
/* Whether the command in the stream is one that the loop wrote. */
bool aom_mirror_is_ours(const aom_mirror *mirror);
/* Takes what the stream has for `held`, waiting that long for a write to end. An element that is
 * not finite counts as the offset. */
void aom_mirror_look(aom_mirror *mirror, const aom_parameters *set, int64_t patience);
/* Clips `next`. */
void aom_mirror_clip(aom_mirror *mirror, const aom_parameters *set);
/* Publishes `next`, which becomes `held`. False if the stream has been created anew. */
bool aom_mirror_write(aom_mirror *mirror, const aom_trigger *trigger);
/* Whether `held` is as near to `target` as the bounds allow. */
bool aom_mirror_has_reached(const aom_mirror *mirror, const aom_parameters *set,
                            const float *target);

#endif

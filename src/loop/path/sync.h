/* The daemon's side of "<name>_sync". */
#ifndef AOM_LOOP_PATH_SYNC_H
#define AOM_LOOP_PATH_SYNC_H

#include <aomatmul/multiplier.h>
#include <aomatmul/stream.h>
#include <aomatmul/sync.h>

/* A frame's record, which is kept privately until the frame ends. */
typedef struct aom_record {
    aom_sync_row loop;
    struct {
        int64_t begun, taken, multiplied;
    } partition[AOM_MAX_PARTITIONS];
} aom_record;

/* Replaces what a dead daemon left, but neither a live one's stream nor a stranger's. */
int aom_sync_create(const char *directory, const char *loop, size_t partitions, aom_stream **sync,
                    aom_error *error);
/* Closes the stream, and removes it unless the name has passed to another. Accepts NULL. */
void aom_sync_remove(const char *directory, aom_stream *sync);

/* Both are fit for a frame's path. */
/* Notes the time of an event, and posts its semaphore. */
void aom_sync_announce(aom_stream *sync, aom_record *record, aom_semptr event);
/* Writes the record and posts semptr5. With a gate, spare posts on it are dropped first; without
 * one, the posts on semaphore 4 are the daemon's own, and a client may yet come for them. */
void aom_sync_end(aom_stream *sync, aom_record *record, aom_outcome outcome, bool gate);

#endif

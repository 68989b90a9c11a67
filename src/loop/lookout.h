/* Wakes the keeper as soon as something is done to the file of a stream. Frames do not wake it.
 * Where the host has no inotify to spare it only sleeps, and the keeper's own rounds must do. */
#ifndef AOM_LOOP_LOOKOUT_H
#define AOM_LOOP_LOOKOUT_H

#include <aomatmul/stream.h>

#define AOM_LOOKOUT_STREAMS 5

typedef struct aom_lookout {
    int fd;
    int watches[2 * AOM_LOOKOUT_STREAMS];
    size_t count;
    bool stirred;
} aom_lookout;

aom_lookout aom_lookout_open(void);
void aom_lookout_close(aom_lookout *lookout);
/* These instead of the earlier ones. Any may be NULL. */
void aom_lookout_watch(aom_lookout *lookout, const aom_stream *const streams[AOM_LOOKOUT_STREAMS]);
/* True if the streams should be looked at. A busy file cuts at most every other wait short. */
bool aom_lookout_wait(aom_lookout *lookout, int64_t timeout);

#endif

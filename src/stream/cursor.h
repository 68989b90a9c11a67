/* A reader's place in a stream whose counter may wrap, restart or stick. All of it is fit for a
 * frame's path. */
#ifndef AOM_STREAM_CURSOR_H
#define AOM_STREAM_CURSOR_H

#include <aomatmul/stream.h>

/* Starts as zeros. */
typedef struct aom_stall {
    uint64_t count;
    int64_t since;
} aom_stall;

/* Asked now and then. True once `suspect` has held for half a second, and cnt0 has stood still. */
bool aom_stall_lasts(aom_stall *stall, const aom_stream *stream, bool suspect);

typedef struct aom_cursor {
    aom_stream *stream;
    uint64_t after;  /* for aom_stream_wait */
    uint64_t missed; /* before the frame that was last accepted */

    uint64_t last;   /* cnt0 of that frame */
    int64_t as_of;   /* when cnt0 was not yet beyond it */
    int64_t written; /* its writetime */
    bool stamps;     /* the writer seems to set that before it publishes */
    aom_stall stall;
} aom_cursor;

/* After the frame that is there now. */
aom_cursor aom_cursor_start(aom_stream *stream);
/* For what a wait that began at `began` has found. False if the counter has only been set, and the
 * pixels are no new frame. */
bool aom_cursor_accept(aom_cursor *cursor, const aom_frame *frame, int64_t began);
/* After such a wait has found nothing. */
void aom_cursor_idle(aom_cursor *cursor, int64_t began);

/* How many restarts cursors have met since the last call. Any thread may ask. */
uint64_t aom_stream_take_restarts(aom_stream *stream);
/* writetime in nanoseconds, on whichever clock the writer uses; 0 if it sets none. */
int64_t aom_stream_written(const aom_stream *stream);

#endif

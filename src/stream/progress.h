/* Reading what aom_stream_announce writes. All but the first are fit for a frame's path. */
#ifndef AOM_STREAM_PROGRESS_H
#define AOM_STREAM_PROGRESS_H

#include <aomatmul/stream.h>

typedef struct aom_progress {
    uint16_t readout; /* another for each that begins, even for the same frame */
    uint16_t count;   /* the low bits of the cnt0 that the frame will have */
    uint32_t pixels;
} aom_progress;

int aom_progress_check(const aom_stream *progress, aom_error *error);
/* Those pixels may be read once this has returned. */
aom_progress aom_progress_read(const aom_stream *progress);
/* Where the frame after the newest is being written. */
const void *aom_stream_coming(const aom_stream *stream);

#endif

/* For a program that means to be a stream's only writer. */
#ifndef AOM_STREAM_OWNER_H
#define AOM_STREAM_OWNER_H

#include <aomatmul/stream.h>

/* False if another handle has the file, by whatever name. Lasts until the handle is closed or its
 * process dies. milk's programs take no notice. */
bool aom_stream_lock(aom_stream *stream);

/* All of these are fit for a frame's path. */
/* Whether the file has been cut short, or holds another stream: milk 1.0x creates one anew by
 * truncating the file under everyone's mapping. Asked after an access, it vouches for that. */
bool aom_stream_is_lost(const aom_stream *stream);
/* Copies what is there, even if a dead writer has left its flag up. */
void aom_stream_glance(const aom_stream *stream, void *pixels);
/* aom_lines_claim for where the next frame will go. */
void aom_stream_claim_lines(const aom_stream *stream);

#endif

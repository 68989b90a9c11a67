/* Being a stream's only writer, among programs that ask. milk's own take no notice. */
#ifndef AOM_STREAM_LOCK_H
#define AOM_STREAM_LOCK_H

#include <aomatmul/stream.h>

/* False if another handle has the file, by whatever name. Lasts until the handle is closed or its
 * process dies. */
bool aom_stream_lock(aom_stream *stream);

#endif

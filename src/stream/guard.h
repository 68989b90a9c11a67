/* Which addresses are streams', for the handler that aom_stream_guard installs. */
#ifndef AOM_STREAM_GUARD_H
#define AOM_STREAM_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One mapping. It is reused but never freed, so the handler needs no lock. */
typedef struct aom_ward {
    struct aom_ward *next;
    atomic_bool taken;
    _Atomic uint64_t turn; /* odd while `start` and `bytes` describe a mapping */
    _Atomic uintptr_t start;
    _Atomic size_t bytes;
    atomic_bool lost; /* for good: the mapping no longer shows the stream that was opened */
} aom_ward;

/* Before the mapping is first touched. NULL if memory has run out. */
aom_ward *aom_ward_begin(void *start, size_t bytes);
/* Before it is unmapped. Accepts NULL. */
void aom_ward_end(aom_ward *ward);

#endif

/* What an open stream is, for the files of this folder only. */
#ifndef AOM_STREAM_HANDLE_H
#define AOM_STREAM_HANDLE_H

#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "stream/guard.h"
#include "stream/layout.h"
#include "stream/owner.h"
#include "stream/semaphore.h"

/* The fences order memory that other processes share, which ThreadSanitizer cannot see anyway. */
#if defined(__SANITIZE_THREAD__) && !defined(__clang__) && __GNUC__ >= 11
#pragma GCC diagnostic ignored "-Wtsan"
#endif

/* milk's writers use no barrier but their post. Where stores can overtake each other, a reader who
 * sees a new cnt0 therefore waits for that post, or for this long if it does not come. */
#if defined(__x86_64__)
#define AOM_POST_PATIENCE 0
#else
#define AOM_POST_PATIENCE (10 * AOM_US)
#endif

/* A ring's phase is (cnt1 - cnt0) mod depth, which is constant except in mid-publication. */
typedef struct aom_ring_phase {
    bool known, rival_seen;
    size_t value;
    size_t rival; /* another phase, first seen at rival_count and not contradicted since */
    uint64_t rival_count;
} aom_ring_phase;

/* Outlives a call, so that many short waits for one frame behave as one long wait. */
typedef struct aom_wait_state {
    uint64_t after;
    int64_t idle_since;
    int64_t last_post; /* that has brought no frame so far; 0 if there is none */
    unsigned false_alarms;
} aom_wait_state;

struct aom_stream {
    /* Fixed once the stream is open. Addresses come from `layout`, never from the header. */
    unsigned char *map;
    milk_header *header;
    const unsigned char *pixels; /* for readers; NULL while they are on a GPU that is not open */
    aom_layout layout;
    aom_semaphore *semaphores; /* the log semaphore follows the numbered ones */
    aom_ring_phase *phase;     /* &phase_storage: peeking through a const handle learns */
    aom_ward *ward;
    size_t witness;    /* the offset of a word that is not zero while the pixels are whole */
    char *named_under; /* the folder, as the named semaphores that are in use spell it */
    int32_t pid;
    int fd;
    char path[PATH_MAX];

    /* The reading thread's. */
    aom_ring_phase phase_storage;
    aom_wait_state wait;
    int64_t post_patience;
    uint64_t posts;            /* taken since a look last found no frame */
    _Atomic uint64_t restarts; /* of cnt0, that nobody has asked about yet */

    /* The writing thread's. */
    size_t slice;
    int64_t tai_offset, tai_offset_taken; /* CLOCK_TAI less CLOCK_MONOTONIC, and when (TAI) */
};

/* name.c: checks the name, and replaces a NULL *directory with the default. */
int aom_stream_path(const char **directory, const char *name, char path[PATH_MAX],
                    aom_error *error);

/* open.c: maps a file whose layout is known. Owns `fd` from here on, even on failure. */
int aom_stream_map(int fd, const char *path, const char *name, const aom_layout *layout,
                   bool writable, aom_stream **stream, aom_error *error);
/* open.c: readies a mapped, fully initialised file for reading and writing. */
int aom_stream_attach(aom_stream *stream, const char *directory, aom_error *error);

/* named.c: the semaphores of 1.0x, which live outside the file. */
int aom_named_open(aom_stream *stream, const char *directory, bool create, aom_error *error);
void aom_named_close(aom_stream *stream);
void aom_named_unlink(const aom_stream *stream, const char *directory);
bool aom_named_are_replaced(const aom_stream *stream);

/* stale.c */
size_t aom_stream_find_witness(const aom_stream *stream);
/* Whatever its name leads to by now. `why` completes a sentence about the stream. */
int aom_stream_verify_file(const aom_stream *stream, aom_error *why);

/* claim.c */
void aom_stream_release_claims(aom_stream *stream);
/* read.c: may sleep for a moment. */
void aom_stream_learn_phase(aom_stream *stream);
/* write.c */
void aom_stream_measure_tai_offset(aom_stream *stream);

/* NULL if there is no such semaphore. */
static inline aom_semaphore *aom_stream_semaphore(const aom_stream *stream, int index)
{
    return (unsigned)index < stream->layout.info.semaphores ? &stream->semaphores[index] : NULL;
}

/* Entries of the PID tables, which in unrounded files may lie at any address. */
static inline int32_t aom_pid_load(const unsigned char *entry)
{
    int32_t pid;
    if ((uintptr_t)entry % sizeof pid == 0)
        return __atomic_load_n((const int32_t *)entry, __ATOMIC_RELAXED);
    memcpy(&pid, entry, sizeof pid);
    return pid;
}

static inline void aom_pid_store(unsigned char *entry, int32_t pid)
{
    if ((uintptr_t)entry % sizeof pid == 0)
        __atomic_store_n((int32_t *)entry, pid, __ATOMIC_RELAXED);
    else
        memcpy(entry, &pid, sizeof pid);
}

/* read.c: ESTALE, for a stream that is lost. Fit for a frame's path if `error` is NULL. */
int aom_stream_refuse_lost(const aom_stream *stream, aom_error *error);

static inline unsigned char *aom_reader_entry(const aom_stream *stream, size_t index)
{
    return stream->map + stream->layout.reader_pids + index * sizeof(int32_t);
}

static inline unsigned char *aom_writer_entry(const aom_stream *stream, size_t index)
{
    return stream->map + stream->layout.writer_pids + index * sizeof(int32_t);
}

#endif

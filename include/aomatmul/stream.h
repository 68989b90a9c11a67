/* milk's shared-memory image streams. Reads versions 2.00, 1.05 and 1.04; creates plain 2.00.
 *
 * `directory` may be NULL wherever it appears: that means aom_stream_directory(). One thread at a
 * time may read through a handle, and one may write. Calls marked "real-time" never allocate,
 * lock or touch a file. */
#ifndef AOMATMUL_STREAM_H
#define AOMATMUL_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "array.h"
#include "error.h"

typedef struct aom_stream aom_stream;

/* The first of $MILK_SHM_DIR, /milk/shm and /tmp that is a directory. */
AOM_API const char *aom_stream_directory(void);

/* Any process may truncate a stream's file, and touching it then raises SIGBUS. This installs a
 * handler with which the stream turns stale instead: it gives no more frames and takes none. Any
 * other SIGBUS goes where it went before. The library never calls this by itself. */
AOM_API void aom_stream_guard(void);

/* Follows symbolic links. ENOENT: no such stream. EAGAIN: it seems to be mid-creation. */
AOM_API int aom_stream_open(const char *directory, const char *name, aom_stream **stream,
                            aom_error *error);

typedef struct aom_stream_spec {
    aom_type type;
    aom_shape shape;     /* one to three axes */
    bool ring;           /* three axes, of which the first counts slices */
    unsigned keywords;   /* slots */
    unsigned semaphores; /* 0 means milk's usual 10 */
    int owner;           /* milk's ownerPID: 0 none, 1 permanent (never purged), else a PID */
    bool replace;        /* otherwise an existing stream or link gives EEXIST */
    bool timed;          /* a ring that also keeps each slice's times and count */
} aom_stream_spec;

AOM_API int aom_stream_create(const char *directory, const char *name, const aom_stream_spec *spec,
                              aom_stream **stream, aom_error *error);
/* Gives back the semaphores claimed through this handle. The file stays. Accepts NULL. */
AOM_API void aom_stream_close(aom_stream *stream);
/* Removes a stream. Of a symbolic link, removes only the link. */
AOM_API int aom_stream_remove(const char *directory, const char *name, aom_error *error);

/* What was true when the stream was opened; later writes to the header cannot change it. */
typedef struct aom_stream_info {
    char name[80]; /* as opened, which for a link is not the target's */
    char version[8];
    aom_type type;
    aom_shape shape;
    aom_shape frame_shape; /* one slice of a ring; otherwise the same as shape */
    size_t frame_pixels;
    size_t ring_depth; /* 0 if not a ring */
    unsigned keywords, semaphores, trace_entries, history_depth;
    int location; /* -1, or the CUDA device that holds the pixels */
    int owner;
    uint64_t device, inode; /* of the file itself */
} aom_stream_info;

AOM_API const aom_stream_info *aom_stream_describe(const aom_stream *stream);
/* True once the name leads to nothing or to another file, or the file has been resized, created
 * anew in place, or given another type or shape. */
AOM_API bool aom_stream_is_stale(const aom_stream *stream);
/* The same, with the cause: 0 or ESTALE. */
AOM_API int aom_stream_verify(const aom_stream *stream, aom_error *error);

/* cnt0: how many frames have been published. Real-time. */
AOM_API uint64_t aom_stream_count(const aom_stream *stream);

/* The newest frame, in place. */
typedef struct aom_frame {
    const void *pixels;
    uint64_t count; /* its cnt0 */
} aom_frame;

/* False if no whole frame can be had just now, as while one is being written. Real-time. */
AOM_API bool aom_stream_peek(const aom_stream *stream, aom_frame *frame);
/* Ask after using the pixels: false means that they may have been torn. Real-time. */
AOM_API bool aom_stream_intact(const aom_stream *stream, const aom_frame *frame);
/* Copies the newest whole frame, retrying for up to timeout_ns. `count` may be NULL. */
AOM_API int aom_stream_read(const aom_stream *stream, void *pixels, uint64_t *count,
                            int64_t timeout_ns, aom_error *error);

/* Claims `preferred` if it is free, or else (and for -1) the lowest free semaphore, and drains it.
 * A claim in this process's PID is free unless it is an open handle's. EBUSY: none is free.
 * ENOTSUP: this file's semaphores cannot be waited on. */
AOM_API int aom_stream_claim(aom_stream *stream, int preferred, int *index, aom_error *error);
/* False once another reader has written over the claim, as milk's can. Ask now and then. */
AOM_API bool aom_stream_holds_claim(const aom_stream *stream, int index);
/* Waits for a whole frame whose count is not `after`: polls for spin_ns, then sleeps on the
 * claimed `semaphore` (with -1, between polls). 0, or ETIMEDOUT after timeout_ns. Real-time.
 * On Arm it also gives the frame's post up to 10 us to arrive, as only that orders milk's pixels.
 */
AOM_API int aom_stream_wait(aom_stream *stream, int semaphore, uint64_t after, int64_t spin_ns,
                            int64_t timeout_ns, aom_frame *frame);

/* One semaphore by itself, for handshakes. Posting, waiting and draining are real-time, need no
 * claim, and may be done by any thread. */
/* Posts, unless the value has reached milk's cap of 10. */
AOM_API void aom_stream_sem_post(aom_stream *stream, int index);
/* Takes one post, polling for spin_ns and then sleeping. 0, or ETIMEDOUT after timeout_ns, which
 * may be 0. EINVAL: there is no such semaphore. */
AOM_API int aom_stream_sem_wait(aom_stream *stream, int index, int64_t spin_ns, int64_t timeout_ns);
/* Takes every post and returns how many there were. */
AOM_API unsigned aom_stream_sem_drain(aom_stream *stream, int index);
/* Claims exactly this semaphore, and keeps frames published through this handle from posting it. */
AOM_API int aom_stream_sem_reserve(aom_stream *stream, int index, aom_error *error);

/* What caused a frame, for the process trace. */
typedef struct aom_trigger {
    const aom_stream *input; /* its own trace is passed on */
    uint64_t count;          /* cnt0 of the input frame */
    int semaphore;           /* the one waited on, or -1 */
    int64_t start_ns;        /* CLOCK_MONOTONIC, when work on the frame began */
} aom_trigger;

/* Raises the write flag and returns where the frame goes; NULL if it is on a GPU. Real-time. */
AOM_API void *aom_stream_begin_write(aom_stream *stream);
/* Publishes it: trace (if `trigger` is not NULL), history, times, counters, posts. Real-time. */
AOM_API void aom_stream_end_write(aom_stream *stream, const aom_trigger *trigger);
/* Both of those around a copy of one frame. ESTALE: this stream or the trigger's input has been
 * truncated or created anew in place. Real-time. */
AOM_API int aom_stream_write(aom_stream *stream, const void *pixels, const aom_trigger *trigger,
                             aom_error *error);

/* For a camera that is reading out: the first `pixels` of the frame are in place in `input`. Call
 * it with 0 just after aom_stream_begin_write, then as often as is useful, and with all of them
 * just before aom_stream_end_write. `progress` is a stream of uint64; docs/readout.md has its
 * format. EINVAL: it is not, or there are not so many pixels. Real-time. */
AOM_API int aom_stream_announce(aom_stream *progress, const aom_stream *input, size_t pixels);

typedef struct aom_trace_entry {
    int mode, pid, semaphore, status; /* a pid of 0 marks an empty entry */
    uint64_t inode, count;            /* of the stream and frame that triggered it */
    struct timespec started, published;
} aom_trace_entry;

/* Entry 0 is the last writer's. False if there is no such entry. Real-time. */
AOM_API bool aom_stream_trace(const aom_stream *stream, unsigned index, aom_trace_entry *entry);

typedef struct aom_keyword {
    char name[17];
    char type; /* 'L' integer, 'D' real, 'S' text, 'N' empty slot */
    int64_t integer;
    double real;
    char text[17];
    char comment[81];
} aom_keyword;

/* False if there is no such slot. */
AOM_API bool aom_stream_keyword(const aom_stream *stream, unsigned slot, aom_keyword *keyword);
/* Replaces the keyword of that name, or takes the first empty slot. */
AOM_API int aom_stream_set_keyword(aom_stream *stream, const aom_keyword *keyword,
                                   aom_error *error);

#endif

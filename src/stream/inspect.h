/* Looking at streams without taking part in them. */
#ifndef AOM_STREAM_INSPECT_H
#define AOM_STREAM_INSPECT_H

#include <aomatmul/stream.h>

/* 1 to 79 bytes, with no slash and no control character. */
int aom_stream_check_name(const char *name, aom_error *error);

typedef struct aom_stream_names {
    size_t count;
    char (*each)[256];
} aom_stream_names;

/* Every *.im.shm of a directory, sorted and without the suffix, whether or not it would open. */
int aom_stream_list(const char *directory, aom_stream_names *names, aom_error *error);
void aom_stream_names_free(aom_stream_names *names);

/* As aom_stream_open, but needs no write permission, allocates no page of the file and creates no
 * named semaphore. The handle must not be used to write, claim, post or wait. */
int aom_stream_open_read_only(const char *directory, const char *name, aom_stream **stream,
                              aom_error *error);

typedef struct aom_stream_status {
    const char *path;        /* the three strings live as long as the handle */
    const char *header_name; /* for a link, the target's */
    const char *variant;     /* "plain", or the build options of the milk that created it */
    bool timed_ring;
    uint64_t cnt0, cnt1, cnt2;
    bool writing;
    int creator;
    struct timespec created, acquired, written; /* zero if never set */
} aom_stream_status;

/* The header as it is now. Its fields are read one by one, while a writer may be at work. */
aom_stream_status aom_stream_inspect(const aom_stream *stream);

/* Two of those fields, for a handle that another thread may be writing through. */
const char *aom_stream_file(const aom_stream *stream);
bool aom_stream_is_writing(const aom_stream *stream);

typedef struct aom_semaphore_status {
    int value;          /* -1 for a named semaphore that does not exist */
    int reader, writer; /* PIDs; 0 or less for none */
    bool reader_alive;
} aom_semaphore_status;

/* False if there is no such semaphore. */
bool aom_stream_inspect_semaphore(const aom_stream *stream, int index,
                                  aom_semaphore_status *status);

/* Whether a claim with this PID still stands. */
bool aom_process_is_alive(int pid);

#endif

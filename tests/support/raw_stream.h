/* Stream files as bare bytes, at offsets written here independently of the library's. */
#ifndef TESTS_SUPPORT_RAW_STREAM_H
#define TESTS_SUPPORT_RAW_STREAM_H

#include <sys/types.h>

#include <aomatmul/stream.h>

#include "support/testing.h"

/* No test should come near it. */
#define PATIENCE (INT64_C(60) * 1000000000)

enum {
    AT_NAME = 32,
    AT_NAXIS = 112,
    AT_SIZE = 116,
    AT_NELEMENT = 128,
    AT_DATATYPE = 136,
    AT_IMAGETYPE = 144,
    AT_CREATIONTIME = 152,
    AT_LASTACCESSTIME = 168,
    AT_ATIME = 184,
    AT_WRITETIME = 200,
    AT_CREATOR = 216,
    AT_OWNER = 220,
    AT_SHARED = 224,
    AT_INODE = 232,
    AT_LOCATION = 240,
    AT_SEM = 258,
    AT_NBPROCTRACE = 260,
    AT_CNT0 = 264,
    AT_CNT1 = 272,
    AT_WRITE = 288,
    AT_NBKW = 290,
    AT_CBSIZE = 292,
    AT_CBINDEX = 296,
    AT_CBCYCLE = 304,
    AT_WCBINDEX = 312,
    AT_WCBCYCLE = 320,
};

/* Zeros give a plain 2.00 file of 7 x 5 uint16, with ten semaphores and ten trace entries. */
typedef struct raw_recipe {
    const char *version;
    bool unrounded, write_log, dao, on_gpu;
    unsigned type, element_bytes, size[3], imagetype, keywords, semaphores, history;
} raw_recipe;

typedef struct raw_stream {
    unsigned char *bytes; /* a shared mapping */
    size_t size;
    /* Offsets, known only in a file that raw_create made. */
    size_t pixels, keywords, semaphores, log_semaphore, readers, writers, trace, slice_records;
    size_t history, write_log;
} raw_stream;

test_path stream_path(const char *directory, const char *name);
/* The file as milk would create it, less the times, the creator's PID and the inode. */
raw_stream raw_create(const char *directory, const char *name, raw_recipe recipe);
raw_stream raw_map(const char *directory, const char *name);
void raw_close(raw_stream *raw);
uint64_t raw_get(const raw_stream *raw, size_t offset, size_t bytes);
void raw_put(const raw_stream *raw, size_t offset, size_t bytes, uint64_t value);
int64_t raw_time(const raw_stream *raw, size_t offset);

/* The file of a 1.0x stream's semaphore; `suffix` is "00", "01", ... or "log". */
test_path named_semaphore_path(const char *directory, const char *name, const char *suffix);

/* These fail the test rather than return an error. */
aom_stream *must_open(const char *directory, const char *name);
aom_stream *must_create(const char *directory, const char *name, aom_stream_spec spec);
int must_claim(aom_stream *stream, int preferred);
/* Waits for a child, which must exit with 0. */
void must_succeed(pid_t child);

void remove_named_semaphores(const char *directory);
/* scratch_test, which also removes the named semaphores of the directory's streams. */
int stream_teardown(void **state);
#define stream_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, stream_teardown)

#endif

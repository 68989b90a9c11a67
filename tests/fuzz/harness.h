/* What lies between libFuzzer and a target. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/path.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct fuzz_bytes {
    char *data;
    size_t size;
} fuzz_bytes;

/* Where a target's first inputs and the words of its language go. */
typedef struct fuzz_bed {
    aom_path_text folder;
    unsigned seeds;
    FILE *words;
} fuzz_bed;

typedef struct fuzz_target {
    size_t most_bytes;   /* of an input */
    unsigned brief_runs; /* a few seconds' worth */
    /* Puts files into the scratch folder, once. May be NULL. */
    void (*furnish)(void);
    void (*sow)(fuzz_bed *bed);
    /* In place of fuzz_mutate, for a format that blind changes rarely get into. May be NULL. */
    size_t (*mutate)(char *data, size_t size, size_t room, unsigned *seed);
    /* True if the input was accepted. Every seed must be. */
    bool (*attempt)(const char *data, size_t size);
} fuzz_target;

/* Each program defines this. */
extern const fuzz_target target;

_Noreturn void fuzz_fail(const char *file, int line, const char *what, const char *detail);
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition, ""))
/* Needs an `aom_error error` in scope. */
#define require_ok(call)                                                                           \
    ((call) == 0 ? (void)0 : fuzz_fail(__FILE__, __LINE__, #call, error.message))
/* The error, which started as zeros, has that code and a message with `subject` in it. No input is
 * large enough to excuse ENOMEM. */
void require_refusal(int code, const aom_error *error, const char *subject);

/* A path in this process's scratch folder; "" gives the folder. */
aom_path_text fuzz_path(const char *name);
/* The file looks old, so that no reader waits for it to settle. */
void fuzz_write(const char *path, const void *data, size_t size);
/* The caller frees the data of these two, which ends in a NUL that the size does not count. */
fuzz_bytes fuzz_read(const char *path);
/* As Windows would save it: with a byte-order mark and CRLF. */
fuzz_bytes fuzz_as_windows(const char *text, size_t size);
/* A file or a whole folder, which need not exist. */
void fuzz_remove(const char *path);

void fuzz_sow(fuzz_bed *bed, const void *data, size_t size);
void fuzz_sow_file(fuzz_bed *bed, const char *path);
/* Both lists end with NULL. */
void fuzz_sow_texts(fuzz_bed *bed, const char *const *texts);
void fuzz_sow_words(fuzz_bed *bed, const char *const *words);

/* libFuzzer's own changes. Returns the new size. */
size_t fuzz_mutate(char *data, size_t size, size_t room);
size_t fuzz_below(unsigned *seed, size_t limit);
#define fuzz_pick(seed, array) ((array)[fuzz_below(seed, COUNT(array))])

#endif

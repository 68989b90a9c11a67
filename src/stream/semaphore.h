/* One semaphore of a stream, wherever it lives. Nothing here allocates, and any thread may call. */
#ifndef AOM_STREAM_SEMAPHORE_H
#define AOM_STREAM_SEMAPHORE_H

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

/* At most one of the two pointers is set. With neither, posts vanish and none can be taken. */
typedef struct aom_semaphore {
    sem_t *posix;
    unsigned char *bytes; /* a sem_t in the file that is misaligned, or not marked as shared */
    uint64_t inode;       /* of a named one */
    bool claimed, reserved;
} aom_semaphore;

/* For a sem_t inside a 2.00 file. */
aom_semaphore aom_semaphore_at(unsigned char *bytes);

/* -1 if there is no semaphore. */
int aom_semaphore_value(const aom_semaphore *semaphore);
/* False if the value has reached milk's cap. */
bool aom_semaphore_post(const aom_semaphore *semaphore);
bool aom_semaphore_try(const aom_semaphore *semaphore);
unsigned aom_semaphore_drain(const aom_semaphore *semaphore);
/* Sleeps until there is a post or `deadline` (CLOCK_MONOTONIC) comes, and may give up sooner. It
 * takes none, and leaves the caller counted as a sleeper until aom_semaphore_rise. */
void aom_semaphore_sleep(const aom_semaphore *semaphore, int64_t deadline);
void aom_semaphore_rise(const aom_semaphore *semaphore);

#endif

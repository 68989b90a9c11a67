/* The bytes of a milk stream file, as laid out on x86-64 and aarch64 Linux.
 *
 * Only the header is sure to be aligned. Every other record is moved with memcpy. */
#ifndef AOM_STREAM_FORMAT_H
#define AOM_STREAM_FORMAT_H

#include <semaphore.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MILK_SUFFIX ".im.shm"

enum {
    MILK_NAME_MAX = 79,
    MILK_PATH_MAX = 199,
    MILK_HEADER_BYTES = 384, /* without build options */
    MILK_SEMAPHORE_BYTES = 32,
    MILK_SEMAPHORE_NAME_BYTES = 208,
    MILK_SEMAPHORE_MARK = 8, /* in either: the word that says "shared", or the name */
    MILK_HISTORY_RECORD_BYTES = 48,
    MILK_WRITE_LOG_ENTRIES = 100,
    MILK_USUAL_SEMAPHORES = 10,
    MILK_USUAL_TRACE_ENTRIES = 10,
    MILK_SEMAPHORE_CAP = 10,
};

enum {
    MILK_IMAGE_RING = 0x1,
    MILK_IMAGE_PLAIN = 0x2,
    MILK_IMAGE_KIND_MASK = 0xF,
    MILK_IMAGE_TIMED_RING = 0x20001,
    MILK_IMAGE_TIMED_MASK = 0xF000F,
};

enum {
    MILK_TRIGGER_COUNT = 1,
    MILK_TRIGGER_SEMAPHORE = 3,
    MILK_TRIGGERED = 2
};

/* The part that no version or build option moves. The fields have milk's names. */
typedef struct milk_header {
    char version[32];
    char name[80];
    uint8_t naxis;
    uint32_t size[3];
    uint64_t nelement;
    uint8_t datatype;
    uint64_t imagetype;
    struct timespec creationtime, lastaccesstime, atime, writetime;
    int32_t creatorPID, ownerPID;
    uint8_t shared;
    uint64_t inode;
    int8_t location;
    uint8_t status;
    uint64_t flag;
    uint8_t logflag;
    uint16_t sem, NBproctrace;
    uint64_t cnt0, cnt1, cnt2;
    uint8_t write;
    uint16_t NBkw;
    uint32_t CBsize, CBindex;
    uint64_t CBcycle;
} milk_header;

/* Follows the header in a WRITEHISTORY build. imdatamemsize comes next in every build. */
typedef struct milk_write_log_position {
    uint32_t index;
    uint64_t cycle;
} milk_write_log_position;

typedef struct milk_write_log_entry {
    uint64_t count;
    int32_t pid, padding;
    struct timespec time;
} milk_write_log_entry;

typedef struct milk_keyword {
    char name[16];
    char type;
    char padding[7];
    char value[16];
    uint64_t changes;
    char comment[80];
} milk_keyword;

typedef struct milk_trace_entry {
    int32_t mode, pid;
    uint64_t inode;
    struct timespec started, published;
    int32_t semaphore, status;
    uint64_t count;
} milk_trace_entry;

_Static_assert(offsetof(milk_header, creationtime) == 152, "milk's layout");
_Static_assert(offsetof(milk_header, cnt0) == 264, "milk's layout");
_Static_assert(sizeof(milk_header) == 312, "milk's layout");
_Static_assert(sizeof(milk_write_log_position) == 16, "milk's layout");
_Static_assert(sizeof(milk_write_log_entry) == 32, "milk's layout");
_Static_assert(sizeof(milk_keyword) == 128, "milk's layout");
_Static_assert(sizeof(milk_trace_entry) == 64, "milk's layout");
_Static_assert(sizeof(sem_t) == MILK_SEMAPHORE_BYTES, "milk's layout");

#endif

/* What rank 0 and a worker say to each other. Any change here needs a new PROTOCOL in
 * engine/ranks.c, by which two builds refuse each other.
 *
 * Orders manage a worker. One is under way at a time, and each gets one reply.
 *
 * Letters carry frames, on a lane for each partition. A frame's input goes as letters in the order
 * of its columns, or ends early with DROPPED. To its last letter the worker gives exactly one
 * answer, likewise in letters. No frame starts on a lane before the one before has been answered,
 * and every letter names its frame and its block, so an answer cannot be taken for another's. */
#ifndef AOM_ENGINE_REMOTE_PROTOCOL_H
#define AOM_ENGINE_REMOTE_PROTOCOL_H

#include "engine/engine.h"
#include "engine/gpu_identity.h"
#include "engine/mpi/transport.h"

/* With what goes before them, so many floats stay under the size from which MPI asks the receiver
 * before it sends. They are also the most of a matrix that a frame can find in its way. */
#define AOM_MESSAGE_VALUES ((size_t)7936)

enum {
    AOM_TAG_ORDERS,
    AOM_TAG_FIRST_LANE, /* a lane's number is its tag */
};

typedef enum aom_letter_kind {
    AOM_LETTER_VALUES,
    AOM_LETTER_DROPPED, /* the frame has come to nothing */
    AOM_LETTER_FAILED,  /* so has the worker's device, and `text` says why */
} aom_letter_kind;

typedef struct aom_label {
    uint64_t frame, block;
    uint64_t first;
    uint32_t count;
    uint16_t kind, last;
} aom_label;

typedef struct aom_letter {
    aom_label label;
    union {
        float values[AOM_MESSAGE_VALUES];
        char text[sizeof((aom_error *)0)->message];
    };
} aom_letter;

/* How a worker is to run a partition, and how long it may take. */
typedef struct aom_remote_terms {
    int64_t deadline; /* from a frame's last column to its answer */
    int core;         /* -1 for any */
    int priority;     /* 0 for none */
    bool spin;        /* at both ends, while frames are flowing */
} aom_remote_terms;

typedef enum aom_order_kind {
    AOM_ORDER_PING,
    AOM_ORDER_IDENTIFY,    /* the GPU `engine.device` */
    AOM_ORDER_LOCK_MEMORY, /* as rank 0 has */
    AOM_ORDER_OPEN,        /* a lane */
    AOM_ORDER_BEGIN,       /* a block */
    AOM_ORDER_PIECE,       /* its next `count` values, row after row */
    AOM_ORDER_FINISH,      /* from the reply on, frames may name the block */
    AOM_ORDER_RETIRE,      /* a block, finished or not */
    AOM_ORDER_CLOSE,       /* a lane */
    AOM_ORDER_QUIT,
} aom_order_kind;

typedef struct aom_order {
    aom_order_kind kind;
    int lane;
    uint64_t block; /* a lane's blocks count from 1 */
    aom_engine_config engine;
    aom_remote_terms terms;
    size_t rows, columns, count;
    aom_storage storage;
} aom_order;

/* Only a PIECE has the values. */
typedef struct aom_long_order {
    aom_order order;
    float values[AOM_MESSAGE_VALUES];
} aom_long_order;

typedef struct aom_reply {
    aom_error error;           /* of the order */
    bool wants_stop;           /* the worker has had a signal */
    aom_gpu_identity identity; /* to IDENTIFY */
    aom_engine_kind kind;      /* these two to OPEN */
    bool has_f16;
    aom_prepared block; /* to FINISH, without its pointers */
} aom_reply;

#endif

/* The contract between the resident kernel and its host.
 *
 * Everything that crosses is a word: a frame's sequence number in the high half and a payload in
 * the low half, stored at once, so that no flag or fence has to accompany it.
 *
 *   1. The host fills a job's inbox and rings the bells with (sequence, order). It may ring again
 *      with the same sequence number, as more of the job's tiles have their input. Or it rings
 *      each bell once, as soon as that gateway's part is in place.
 *   2. A few gateway blocks, each polling a bell of its own, copy their part of the inbox to device
 *      memory and repeat the word there. (Reads of one host address queue at 1 us each.)
 *   3. Every block multiplies its rows and stores (sequence, value) for each in the job's outbox. A
 *      block without rows stores one word too, so a frame is over only when all blocks have seen
 *      it.
 *
 * An order may have the gateways read the pixels that the mailbox's `raw` describes instead of
 * the inbox, and then report what they found there.
 *
 * Sequence numbers wrap. The kernel leaves on an order of 0, on a sequence number later than the
 * one it expects, or when nothing comes for AOM_RESIDENT_PATIENCE_NS; it then says so in `left`. */
#ifndef AOM_ENGINE_CUDA_RESIDENT_KERNEL_H
#define AOM_ENGINE_CUDA_RESIDENT_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include <cuda_runtime_api.h>

#include "engine/raw.h"

#define AOM_RESIDENT_THREADS 512
/* Groups of four columns that a thread keeps in registers. */
#define AOM_RESIDENT_QUADS 8
#define AOM_RESIDENT_GATEWAYS 8
#define AOM_RESIDENT_JOBS 64
#define AOM_RESIDENT_PATIENCE_NS 400000000

/* An order: a job's id, its input's source, two flags, and in the top bits how many tiles have
 * their input. */
#define AOM_RESIDENT_ID_MASK 0xfffffU
#define AOM_RESIDENT_SOURCE_MASK 0x300000U
#define AOM_RESIDENT_FROM_INBOX 0U
#define AOM_RESIDENT_FROM_RAW 0x100000U
#define AOM_RESIDENT_FROM_NEW_RAW 0x200000U /* the gateways' copy of `raw` is out of date */
#define AOM_RESIDENT_FROM_NOWHERE 0x300000U /* the job's `input` has it already */
#define AOM_RESIDENT_BACKWARDS 0x400000U
#define AOM_RESIDENT_HOLD 0x800000U /* this job's rows may take the place of those on chip */
#define AOM_RESIDENT_TILES_SHIFT 24
#define AOM_RESIDENT_ALL_TILES 255U

/* Of some quads of input, how many each gateway in turn passes on. */
#define AOM_RESIDENT_PART(quads, gateways) ((((quads) + (gateways)-1) / (gateways) + 7) / 8 * 8)

/* A word with a cache line to itself. */
typedef struct aom_resident_line {
    uint64_t word;
    uint64_t padding[15];
} aom_resident_line;

/* A prepared block. Its columns come in quads, and are cut into tiles that fit the registers. A
 * row of a tile is multiplied by one team of threads. None of this depends on how many blocks run,
 * so neither do the bits of the result. */
typedef struct aom_resident_job {
    const void *matrix;
    const float *scales; /* for each row of float16; NULL for float32 */
    const float *inbox;  /* host memory */
    uint64_t *outbox;    /* host memory */
    float *input;        /* the gateways' copy of the inbox */
    float *tile_sums;    /* [tiles][rows] */
    uint32_t rows, columns, quads;
    uint32_t tiles, tile_quads; /* the last tile has all that are left, which may be more */
    uint32_t team;              /* threads: a power of two from 32 up */
    uint32_t held_rows;         /* of the last tile, that a block has room for on chip */
    uint32_t kept;   /* of every 2^16 rows that are read from memory, how many L2 should keep */
    uint32_t sliced; /* tiles may be announced one by one; otherwise every order has them all */
} aom_resident_job;

/* In host memory. */
typedef struct aom_resident_mailbox {
    aom_resident_line bell[AOM_RESIDENT_GATEWAYS];
    aom_resident_line left; /* the number of the last launch that any block has left */
    /* Words from each gateway. */
    uint64_t finite[AOM_RESIDENT_GATEWAYS], digest[AOM_RESIDENT_GATEWAYS];
    uint64_t flux[AOM_RESIDENT_GATEWAYS][2]; /* the halves of a double, if it is wanted */
    aom_raw raw;
} aom_resident_mailbox;

/* In device memory. A job's id, modulo AOM_RESIDENT_JOBS, is its place in `job`. */
typedef struct aom_resident_board {
    aom_resident_line ready[AOM_RESIDENT_GATEWAYS];
    aom_resident_job job[AOM_RESIDENT_JOBS];
} aom_resident_board;

typedef struct aom_resident_launch {
    aom_resident_mailbox *mailbox;
    aom_resident_board *board;
    uint64_t number;
    uint32_t first_sequence;
    uint32_t blocks;
    uint32_t on_chip_bytes;
} aom_resident_launch;

#ifdef __cplusplus
extern "C" {
#endif

/* Loads the kernel, which must not be left until another is running. */
cudaError_t aom_resident_load(int device, size_t *on_chip_bytes);
cudaError_t aom_resident_start(const aom_resident_launch *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif

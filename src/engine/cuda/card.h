/* One GPU: its multiprocessors, its memory, and the way matrices get there. */
#ifndef AOM_ENGINE_CUDA_CARD_H
#define AOM_ENGINE_CUDA_CARD_H

#include <pthread.h>
#include <stdatomic.h>

#include "engine/cuda/check.h"
#include "engine/devices.h"

/* Host memory that the card can reach. */
typedef struct aom_pinned {
    void *host, *device;
    size_t bytes;
    bool in_use;
    struct aom_pinned *next;
} aom_pinned;

struct aom_card {
    int device;
    int multiprocessors;
    int cache_bytes;      /* L2 */
    size_t on_chip_bytes; /* that one block of the resident kernel has for rows */

    pthread_mutex_t lock; /* over the four below */
    cudaStream_t upload;
    cudaMemPool_t pool;
    aom_pinned *staging;
    aom_pinned *pinned;

    atomic_int streams; /* of all users together */

    /* Read on frames' paths. */
    atomic_int users;
    _Atomic uint64_t weight; /* of all users together */
    atomic_int quiet;
    _Atomic uint32_t frames; /* moves whenever any user starts a frame */
};

int aom_card_open(int device, aom_card **card, aom_error *error);
/* Frees all memory, which is safe because no user, and so no kernel, is left. */
void aom_card_close(aom_card *card);

/* An engine's claim on the card, and its own CUDA stream. */
typedef struct aom_card_user {
    aom_card *card;
    cudaStream_t stream;
    int streams; /* that one, and any it makes for itself */
    _Atomic uint64_t weight;
} aom_card_user;

/* A stream for copies alone, with a queue that no resident kernel stands in. Whoever destroys it
 * takes 1 from `streams`. */
int aom_card_add_stream(aom_card *card, cudaStream_t *stream, aom_error *error);

int aom_card_join(aom_card *card, aom_card_user *user, int streams, aom_error *error);
void aom_card_leave(aom_card_user *user);
/* Shares go by the size of each user's block, or its largest. */
void aom_card_weigh(aom_card_user *user, size_t elements);
/* The multiprocessors that a user may occupy for good. At least 1; together, at most all. */
unsigned aom_card_share(const aom_card_user *user);
void aom_card_note_frame(aom_card *card);

/* Some driver calls (loading code, freeing) wait for every kernel to end. Between these two,
 * resident kernels leave after each frame, so that such a call returns. */
void aom_card_quiet_begin(aom_card *card);
void aom_card_quiet_end(aom_card *card);

/* Memory comes from the card's pools and goes back to them; pinned memory comes zeroed. All of
 * these calls work beside a resident kernel, which cudaFree and cudaMemset do not. */
int aom_card_alloc(aom_card *card, size_t bytes, void **memory, aom_error *error);
void aom_card_free(aom_card *card, void *memory);
int aom_card_pin(aom_card *card, size_t bytes, aom_pinned **pinned, aom_error *error);
void aom_card_unpin(aom_card *card, aom_pinned *pinned);

int aom_card_write(aom_card *card, void *to, const void *from, size_t bytes, aom_error *error);
/* Allocates, and writes. */
int aom_card_deposit(aom_card *card, const void *data, size_t bytes, const void **address,
                     aom_error *error);
/* Rows start `stride` elements apart, and are padded with zeros. With `scales` they become float16,
 * as by aom_half_copy. Slows down while frames flow, so as not to delay them. */
int aom_card_upload(aom_card *card, void *to, size_t stride, const aom_matrix_view *from,
                    const float *scales, aom_rounding *rounding, aom_error *error);

int aom_card_open_window(aom_card *card, const aom_window_spec *spec, aom_window **opened,
                         aom_error *error);

int aom_resident_create(aom_card *card, aom_engine **engine, aom_error *error);
int aom_cublas_create(aom_card *card, aom_axis layout, aom_engine **engine, aom_error *error);
int aom_milk_create(aom_card *card, aom_axis layout, aom_engine **engine, aom_error *error);

#endif

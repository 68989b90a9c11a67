/* The host's side of the resident engine; resident_kernel.h has the protocol. */
#ifndef AOM_ENGINE_CUDA_RESIDENT_H
#define AOM_ENGINE_CUDA_RESIDENT_H

#include "engine/cuda/card.h"
#include "engine/cuda/resident_kernel.h"

typedef struct aom_resident_block {
    aom_prepared base;
    uint32_t id; /* never 0, and never that of the block before it in the same place */
    aom_pinned *pinned;
    void *memory;
    _Atomic uint64_t *outbox;
    size_t
        words; /* of the outbox: one for each row or for each multiprocessor, whichever are more */
    size_t quads;
    size_t tiles, tile_columns; /* the latter is 0 unless each tile is to start when it is fed */

    /* Belong to whoever multiplies. */
    bool backwards;
    uint64_t rung; /* the engine's `rings` at this block's last frame, or 0 */
} aom_resident_block;

typedef struct aom_resident {
    aom_engine base;
    aom_card_user user;
    aom_pinned *mailbox;
    aom_resident_launch launch; /* the latest */

    /* Belong to whoever prepares. */
    uint32_t last_id;
    size_t elements[AOM_RESIDENT_JOBS]; /* of the block in each place; 0 if it is free */

    /* Belong to whoever multiplies. */
    bool running;      /* as far as the host knows: the kernel may have left by itself */
    uint32_t sequence; /* the last one rung */
    uint64_t rings;    /* counts like it, and does not wrap */
    uint32_t order;    /* of the frame in hand; 0 until it has been rung */
    size_t bells;      /* that have been rung with it */
    uint64_t raw_rung; /* `rings` at this launch's last frame that was read in place, or 0 */
    size_t gathered;
    int64_t next_query;
} aom_resident;

int aom_resident_prepare(aom_engine *engine, const aom_matrix_view *view,
                         const aom_storage *storage, aom_prepared **prepared, aom_error *error);
void aom_resident_retire(aom_engine *engine, aom_prepared *prepared);

#endif

/* A proxy's state, and its part in a frame. */
#ifndef AOM_ENGINE_REMOTE_PROXY_FRAME_H
#define AOM_ENGINE_REMOTE_PROXY_FRAME_H

#include "engine/remote/cluster.h"
#include "engine/remote/mail.h"

typedef struct aom_proxy_block {
    aom_prepared base;
    uint64_t number;
    aom_bundle *input;
} aom_proxy_block;

typedef struct aom_proxy {
    aom_engine base;
    aom_engine_ops ops; /* its own, since the kind is the worker's to tell */
    aom_cluster *cluster;
    int rank, lane;
    aom_remote_terms terms;
    uint64_t blocks;

    /* The frame's thread's. */
    aom_mailbox box;
    uint64_t frame;
    size_t sent, received; /* letters, and values */
    int64_t fed_at;        /* 0 until it has all been */
    /* The frame that the worker has begun and not answered, or 0. It may be an earlier one. */
    uint64_t asked;
    int64_t due;        /* of that answer */
    bool must_withdraw; /* the worker is still to hear that it gets no more of that frame */
} aom_proxy;

void aom_proxy_begin(aom_engine *engine);
void aom_proxy_feed(aom_engine *engine, size_t first, size_t count);
aom_poll aom_proxy_poll(aom_engine *engine, int64_t deadline);
void aom_proxy_abort(aom_engine *engine);

#endif

/* Persistent requests with their fixed buffers. Nothing here waits, and only opening allocates. */
#ifndef AOM_ENGINE_REMOTE_MAIL_H
#define AOM_ENGINE_REMOTE_MAIL_H

#include "engine/ranks.h"
#include "engine/remote/protocol.h"

/* One message at a time, always to or from the same place. All zeros may be closed. */
typedef struct aom_slot {
    const aom_transport *mpi;
    aom_post *post;
    void *buffer;
    bool outgoing;
} aom_slot;

/* An incoming one is launched. */
int aom_slot_open(aom_slot *slot, const aom_ranks *ranks, aom_route route, size_t bytes,
                  aom_error *error);
void aom_slot_close(aom_slot *slot);

static inline int aom_slot_launch(const aom_slot *slot, aom_error *error)
{
    return slot->mpi->launch(slot->post, error);
}

/* Whether the buffer is ours: a message has come, or the last has gone. */
static inline int aom_slot_test(const aom_slot *slot, bool *done, aom_error *error)
{
    return slot->mpi->test(slot->post, done, error);
}

/* One end of a lane. All zeros may be closed. */
#define AOM_MAILBOX_SLOTS 8
typedef struct aom_mailbox {
    const aom_ranks *ranks;
    aom_route out;
    aom_slot ring[AOM_MAILBOX_SLOTS], notice;
    size_t head;
} aom_mailbox;

int aom_mailbox_open(aom_mailbox *box, const aom_ranks *ranks, int peer, int lane,
                     aom_error *error);
void aom_mailbox_close(aom_mailbox *box);
/* The oldest letter that has come, or NULL. It stays until aom_mailbox_pop. */
int aom_mailbox_peek(aom_mailbox *box, const aom_letter **letter, aom_error *error);
int aom_mailbox_pop(aom_mailbox *box, aom_error *error);
/* Ends a frame with DROPPED, or with FAILED if there is a `text`. Unless `sent`, try again. */
int aom_mailbox_notify(aom_mailbox *box, uint64_t frame, const char *text, bool *sent,
                       aom_error *error);

/* The letters that carry one vector of a block, frame after frame. */
typedef struct aom_bundle {
    size_t count;
    aom_slot slot[];
} aom_bundle;

/* A letter ends where a tile of `storage` does, so that none waits for a later slice. */
int aom_bundle_create(const aom_mailbox *box, uint64_t block, size_t length,
                      const aom_storage *storage, aom_bundle **bundle, aom_error *error);
/* Accepts NULL. */
void aom_bundle_destroy(aom_bundle *bundle);
/* From letter `*next` on, sends those that lie within the first `available` values and whose
 * buffers are free, and moves `*next` past them. */
int aom_bundle_send(const aom_bundle *bundle, uint64_t frame, const float *vector, size_t available,
                    size_t *next, aom_error *error);

/* Copies a letter's values to their place if they are the next of that block's vector, of which
 * `*done` have come, and adds them to that. */
int aom_letter_unpack(const aom_letter *letter, uint64_t block, float *vector, size_t length,
                      size_t *done, aom_error *error);

#endif

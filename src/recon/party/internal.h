/* The inside of a party. */
#ifndef AOM_RECON_PARTY_INTERNAL_H
#define AOM_RECON_PARTY_INTERNAL_H

#include <sched.h>

#include "engine/ranks.h"
#include "recon/party/transfer.h"

enum {
    AOM_TAG_NOTE,
    AOM_TAG_PARCEL,
    AOM_TAG_SWAP
};

/* What a rank says at a meeting. */
typedef struct aom_note {
    int64_t code;
    uint64_t topic, value;
} aom_note;

typedef struct aom_seat {
    char host[64];
    cpu_set_t cores;
} aom_seat;

/* Between meetings `hearing` is under way, so that a failure is heard as soon as it is told. */
typedef struct aom_peer {
    aom_post *hearing, *telling; /* NULL for this rank itself */
    aom_note note;
} aom_peer;

struct aom_party {
    aom_ranks *ranks;
    aom_seat *seats;
    aom_peer *peers;
    size_t *bounds; /* room for those of a gathering */

    int depth;         /* of jobs */
    bool heard;        /* of a failure that the next meeting will bring */
    aom_error failure; /* that all know of; its code is 0 if there is none */
    bool broken; /* and so MPI is never called again, since it may hold buffers that are gone */

    bool (*stopping)(void);
};

/* Passes on the result of a call of MPI. A failure breaks the party. */
int aom_party_check(aom_party *party, int code, const aom_error *cause, aom_error *error);
/* Copies the party's failure, and returns its code. */
int aom_party_failure(const aom_party *party, aom_error *error);

int aom_party_plan(aom_party *party, aom_route route, void *buffer, size_t bytes, aom_post **post,
                   aom_error *error);
/* These three accept a NULL post, which is always done. */
int aom_party_launch(aom_party *party, aom_post *post, aom_error *error);
int aom_party_test(aom_party *party, aom_post *post, bool *done, aom_error *error);
int aom_party_wait(aom_party *party, aom_post *post, aom_error *error);
void aom_party_drop(aom_party *party, aom_post *post);

#endif

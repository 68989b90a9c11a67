/* Meetings. Every rank hears the same notes, and so comes to the same conclusion. */
#include "base/clock.h"
#include "base/hash.h"
#include "recon/party/internal.h"

/* Over TCP, Open MPI may never return from sending to a rank that has died. So a program's rank 0,
 * which may have files to clear away, listens first while it is within a job. */
static int swap_notes(aom_party *self, aom_error *error)
{
    aom_peer *end = self->peers + self->ranks->count;
    bool wary = self->stopping && self->ranks->rank == 0 && self->depth > 1;
    int code = 0;
    for (aom_peer *peer = self->peers; wary && code == 0 && peer < end; peer++)
        code = aom_party_wait(self, peer->hearing, error);
    for (aom_peer *peer = self->peers; code == 0 && peer < end; peer++)
        code = aom_party_launch(self, peer->telling, error);
    for (aom_peer *peer = self->peers; code == 0 && peer < end; peer++) {
        code = aom_party_wait(self, peer->hearing, error);
        if (code == 0)
            code = aom_party_wait(self, peer->telling, error);
    }
    return code;
}

/* `own` is this rank's failure, if it has one. */
static void learn_failure(aom_party *self, int rank, const aom_error *own)
{
    aom_error told = {0};
    if (rank == self->ranks->rank)
        told = *own;
    if (aom_party_spread(self, rank, &told, sizeof told, NULL) != 0)
        return;
    self->failure = told;
    if (rank > 0)
        aom_error_prepend(&self->failure, told.code, "rank %d on %s", rank, self->seats[rank].host);
}

/* Without `what`, the values may differ. */
static void judge(aom_party *self, const char *what, const aom_error *own)
{
    const aom_peer *peers = self->peers;
    int count = self->ranks->count;
    for (int rank = 0; rank < count; rank++) {
        if (peers[rank].note.code != 0) {
            learn_failure(self, rank, own);
            return;
        }
    }
    for (int rank = 1; rank < count; rank++) {
        if (peers[rank].note.topic != peers->note.topic) {
            aom_error_set(
                &self->failure, EPROTO,
                "rank %d on %s is at other work than rank 0; give every rank the same job", rank,
                self->seats[rank].host);
            return;
        }
    }
    for (int rank = 1; what && rank < count; rank++) {
        if (peers[rank].note.value != peers->note.value) {
            aom_error_set(&self->failure, EPROTO,
                          "rank %d on %s and rank 0 on %s differ in %s; give every rank the same "
                          "input, and look for a stale copy of a file",
                          rank, self->seats[rank].host, self->seats->host, what);
            return;
        }
    }
}

/* Leaves the least of the values. */
static int meet(aom_party *self, int code, const char *topic, bool alike, uint64_t *value,
                aom_error *error)
{
    if (!self || self->failure.code != 0)
        return code != 0 || !self ? code : aom_party_failure(self, error);
    if (code != 0 && self->depth > 1)
        return code;
    aom_error own;
    if (code != 0 && error)
        aom_error_set(&own, code, "%s", error->message);
    else if (code != 0)
        aom_error_set_system(&own, code, "the job failed");
    /* One that has only followed another's failure has nothing to tell. */
    self->peers[self->ranks->rank].note =
        (aom_note){self->heard ? 0 : code, aom_hash_text(0, topic), *value};
    self->heard = false;
    if (swap_notes(self, NULL) != 0)
        return code != 0 ? code : aom_party_failure(self, error);
    judge(self, alike ? topic : NULL, &own);
    for (aom_peer *peer = self->peers; peer < self->peers + self->ranks->count; peer++) {
        *value = peer->note.value < *value ? peer->note.value : *value;
        aom_party_launch(self, peer->hearing, NULL);
    }
    return aom_party_failure(self, error);
}

int aom_party_meet(aom_party *party, int code, aom_error *error)
{
    return meet(party, code, "a step", false, &(uint64_t){0}, error);
}

int aom_party_agree(aom_party *party, int code, const char *what, uint64_t hash, aom_error *error)
{
    return meet(party, code, what, true, &hash, error);
}

int aom_party_least(aom_party *party, int code, size_t *value, aom_error *error)
{
    uint64_t least = *value;
    code = meet(party, code, "a size", false, &least, error);
    *value = code == 0 ? (size_t)least : *value;
    return code;
}

void aom_party_begin(aom_party *party)
{
    if (party)
        party->depth++;
}

int aom_party_end(aom_party *party, int code, aom_error *error)
{
    code = meet(party, code, "the end", false, &(uint64_t){0}, error);
    if (party && --party->depth == 0 && !party->broken)
        party->failure.code = 0;
    return code;
}

int aom_party_compare(aom_party *party, const char *what, const void *bytes, size_t size,
                      aom_error *error)
{
    aom_party_begin(party);
    int code = aom_party_agree(party, 0, what, party ? aom_hash_bytes(0, bytes, size) : 0, error);
    return aom_party_end(party, code, error);
}

int aom_party_heed(aom_party *party, aom_error *error)
{
    if (!party || party->depth == 0)
        return 0;
    int code = aom_party_failure(party, error);
    for (int rank = 0; code == 0 && rank < party->ranks->count; rank++) {
        const aom_peer *peer = &party->peers[rank];
        bool told = false;
        code = aom_party_test(party, peer->hearing, &told, error);
        if (code == 0 && peer->hearing && told && peer->note.code != 0) {
            party->heard = true;
            code = aom_fail(error, ECANCELED, "rank %d has failed", rank);
        }
    }
    return code;
}

int aom_party_idle(aom_party *party, aom_error *error)
{
    bool told = !party;
    int code = 0;
    for (int64_t began = aom_now(); code == 0 && !told; aom_ranks_pause(aom_now() - began, 0)) {
        code = aom_party_heed(party, error);
        if (code == 0)
            code = aom_party_test(party, party->peers->hearing, &told, error);
        if (code == 0 && party->stopping && party->stopping())
            code = aom_fail(error, ECANCELED, "stopped while waiting for rank 0");
    }
    return code;
}

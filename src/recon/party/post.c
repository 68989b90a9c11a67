/* Requests of MPI, and waiting for them without spinning. */
#include "base/clock.h"
#include "recon/party/internal.h"

#define SPIN (100 * AOM_US)
/* mpirun kills a second after it has asked, or once any rank has ended. Rank 0 has files to clear
 * away by then, so it gives up first. */
#define PATIENCE_OF_FIRST (400 * AOM_MS)
#define PATIENCE (3 * AOM_SECOND)

int aom_party_failure(const aom_party *party, aom_error *error)
{
    if (party->failure.code != 0 && error)
        *error = party->failure;
    return party->failure.code;
}

int aom_party_check(aom_party *party, int code, const aom_error *cause, aom_error *error)
{
    if (code == 0)
        return 0;
    party->broken = true;
    party->failure = *cause;
    return aom_nonzero(aom_party_failure(party, error));
}

int aom_party_plan(aom_party *party, aom_route route, void *buffer, size_t bytes, aom_post **post,
                   aom_error *error)
{
    if (party->broken)
        return aom_party_failure(party, error);
    aom_error cause;
    int code = party->ranks->mpi->plan(party->ranks->world, route, buffer, bytes, post, &cause);
    return aom_party_check(party, code, &cause, error);
}

int aom_party_launch(aom_party *party, aom_post *post, aom_error *error)
{
    if (party->broken)
        return aom_party_failure(party, error);
    aom_error cause;
    return post ? aom_party_check(party, party->ranks->mpi->launch(post, &cause), &cause, error)
                : 0;
}

int aom_party_test(aom_party *party, aom_post *post, bool *done, aom_error *error)
{
    *done = !post;
    if (party->broken)
        return aom_party_failure(party, error);
    aom_error cause;
    int code = post ? party->ranks->mpi->test(post, done, &cause) : 0;
    return aom_party_check(party, code, &cause, error);
}

static int give_up(aom_party *party, aom_error *error)
{
    aom_error cause;
    int code = aom_fail(&cause, ECANCELED, "stopped, and not every rank answers");
    return aom_party_check(party, code, &cause, error);
}

int aom_party_wait(aom_party *party, aom_post *post, aom_error *error)
{
    int64_t began = aom_now(), deadline = AOM_NEVER;
    for (;;) {
        bool done = false;
        int code = aom_party_test(party, post, &done, error);
        if (code != 0 || done)
            return code;
        int64_t now = aom_now();
        if (deadline == AOM_NEVER && party->stopping && party->stopping())
            deadline = now + (party->ranks->rank == 0 ? PATIENCE_OF_FIRST : PATIENCE);
        if (now > deadline)
            return give_up(party, error);
        aom_ranks_pause(now - began, SPIN);
    }
}

void aom_party_drop(aom_party *party, aom_post *post)
{
    if (post && !party->broken)
        party->ranks->mpi->drop(post);
}

void aom_party_watch(aom_party *party, bool (*stopping)(void))
{
    if (party)
        party->stopping = stopping;
}

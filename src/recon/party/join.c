/* Joining and leaving, and who else is there. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recon/party/internal.h"

bool aom_party_is_launched(void)
{
    return aom_ranks_are_launched();
}

static int take_seats(aom_party *self, aom_error *error)
{
    aom_seat *own = &self->seats[self->ranks->rank];
    gethostname(own->host, sizeof own->host - 1);
    if (sched_getaffinity(0, sizeof own->cores, &own->cores) != 0)
        memset(&own->cores, 0xff, sizeof own->cores);
    return aom_party_gather(self, self->seats, (size_t)self->ranks->count, sizeof *own, error);
}

static int link_peer(aom_party *self, int rank, aom_error *error)
{
    aom_peer *peer = &self->peers[rank];
    aom_note *own = &self->peers[self->ranks->rank].note;
    int code = aom_party_plan(self, (aom_route){rank, AOM_TAG_NOTE, true}, own, sizeof *own,
                              &peer->telling, error);
    if (code == 0)
        code = aom_party_plan(self, (aom_route){rank, AOM_TAG_NOTE, false}, &peer->note,
                              sizeof *own, &peer->hearing, error);
    return code != 0 ? code : aom_party_launch(self, peer->hearing, error);
}

static int settle_in(aom_party *self, aom_error *error)
{
    size_t count = (size_t)self->ranks->count;
    self->seats = calloc(count, sizeof *self->seats);
    self->peers = calloc(count, sizeof *self->peers);
    self->bounds = calloc(count + 1, sizeof *self->bounds);
    if (!self->seats || !self->peers || !self->bounds) {
        aom_error cause;
        return aom_party_check(self, aom_fail_memory(&cause), &cause, error);
    }
    int code = take_seats(self, error);
    for (int rank = 0; code == 0 && rank < self->ranks->count; rank++)
        if (rank != self->ranks->rank)
            code = link_peer(self, rank, error);
    return code;
}

int aom_party_join(const char *program, aom_party **party, aom_error *error)
{
    aom_party *self = *party = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    int code = aom_ranks_enter(program, &self->ranks, error);
    if (!self->ranks) {
        free(self);
        *party = NULL;
        return aom_nonzero(code);
    }
    if (code == 0)
        return settle_in(self, error);
    aom_error_set(&self->failure, code, "the ranks could not be joined");
    self->depth = 1; /* so that no job's end clears that */
    return code;
}

/* After a break it waits for nobody. mpirun ends the others when this one exits. */
void aom_party_leave(aom_party *party)
{
    if (!party)
        return;
    for (int rank = 0; party->peers && rank < party->ranks->count; rank++) {
        aom_party_drop(party, party->peers[rank].hearing);
        aom_party_drop(party, party->peers[rank].telling);
    }
    if (party->broken)
        free(party->ranks);
    else
        aom_ranks_leave(party->ranks);
    free(party->seats);
    free(party->peers);
    free(party->bounds);
    free(party);
}

int aom_party_rank(const aom_party *party)
{
    return party ? party->ranks->rank : 0;
}

int aom_party_count(const aom_party *party)
{
    return party ? party->ranks->count : 1;
}

aom_portion aom_party_share(const aom_party *party, size_t items)
{
    return aom_portion_of(items, (size_t)aom_party_rank(party), (size_t)aom_party_count(party));
}

static int count_neighbours(const aom_party *party, bool on_cores)
{
    int count = 1;
    for (int rank = 0; party && party->seats && rank < party->ranks->count; rank++) {
        const aom_seat *own = &party->seats[party->ranks->rank], *other = &party->seats[rank];
        cpu_set_t common;
        CPU_AND(&common, &own->cores, &other->cores);
        count += other != own && strcmp(own->host, other->host) == 0 &&
                 (!on_cores || CPU_COUNT(&common) > 0);
    }
    return count;
}

int aom_party_housemates(const aom_party *party)
{
    return count_neighbours(party, false);
}

int aom_party_rivals(const aom_party *party)
{
    return count_neighbours(party, true);
}

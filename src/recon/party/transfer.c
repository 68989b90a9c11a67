#include <stdlib.h>

#include "base/memory.h"
#include "recon/party/internal.h"

/* MPI counts in ints. */
#define PIECE ((size_t)1 << 30)

struct aom_swap {
    aom_party *party;
    aom_post **posts;
    size_t count;
};

static int gather_piece(aom_party *party, void *piece, aom_error *error)
{
    if (party->broken)
        return aom_party_failure(party, error);
    aom_error cause;
    aom_post *post = NULL;
    int code = party->ranks->mpi->gather(party->ranks->world, piece, party->bounds, &post, &cause);
    code = aom_party_check(party, code, &cause, error);
    if (code == 0)
        code = aom_party_wait(party, post, error);
    aom_party_drop(party, post);
    return code;
}

/* With `owner` under 0, each rank has its share of the items, and otherwise that one has all. */
static int gather(aom_party *party, int owner, char *items, size_t count, size_t size,
                  aom_error *error)
{
    int code = 0, ranks = aom_party_count(party);
    for (size_t done = 0; party && code == 0 && done < count * size; done += PIECE) {
        party->bounds[0] = 0;
        for (int rank = 0; rank < ranks; rank++) {
            size_t end = owner < 0      ? aom_portion_of(count, (size_t)rank, (size_t)ranks).end
                         : rank < owner ? 0
                                        : count;
            end *= size;
            party->bounds[rank + 1] = aom_min_size(end - aom_min_size(end, done), PIECE);
        }
        code = gather_piece(party, items + done, error);
    }
    return code;
}

int aom_party_gather(aom_party *party, void *items, size_t count, size_t size, aom_error *error)
{
    return gather(party, -1, items, count, size, error);
}

int aom_party_spread(aom_party *party, int from, void *bytes, size_t size, aom_error *error)
{
    return gather(party, from, bytes, size, 1, error);
}

int aom_party_pass(aom_party *party, int from, int to, void *bytes, size_t size, aom_error *error)
{
    int code = 0, rank = aom_party_rank(party);
    if (from == to || (rank != from && rank != to))
        return 0;
    aom_route route = {rank == from ? to : from, AOM_TAG_PARCEL, rank == from};
    for (size_t done = 0; party && code == 0 && done < size; done += PIECE) {
        aom_post *post = NULL;
        code = aom_party_plan(party, route, (char *)bytes + done, aom_min_size(size - done, PIECE),
                              &post, error);
        if (code == 0)
            code = aom_party_launch(party, post, error);
        if (code == 0)
            code = aom_party_wait(party, post, error);
        aom_party_drop(party, post);
    }
    return code;
}

aom_swap *aom_swap_create(aom_party *party)
{
    aom_swap *self = calloc(1, sizeof *self);
    if (self)
        self->party = party;
    return self;
}

void aom_swap_destroy(aom_swap *swap)
{
    if (!swap)
        return;
    for (size_t i = 0; i < swap->count; i++)
        aom_party_drop(swap->party, swap->posts[i]);
    free(swap->posts);
    free(swap);
}

int aom_swap_add(aom_swap *swap, int peer, bool outgoing, void *bytes, size_t size,
                 aom_error *error)
{
    int code = 0;
    for (size_t done = 0; code == 0 && done < size; done += PIECE) {
        aom_post **posts = realloc(swap->posts, (swap->count + 1) * sizeof(aom_post *));
        if (!posts)
            return aom_fail_memory(error);
        swap->posts = posts;
        code = aom_party_plan(swap->party, (aom_route){peer, AOM_TAG_SWAP, outgoing},
                              (char *)bytes + done, aom_min_size(size - done, PIECE),
                              &posts[swap->count], error);
        swap->count += code == 0;
    }
    return code;
}

int aom_swap_run(aom_swap *swap, aom_error *error)
{
    int code = 0;
    for (size_t i = 0; code == 0 && i < swap->count; i++)
        code = aom_party_launch(swap->party, swap->posts[i], error);
    for (size_t i = 0; code == 0 && i < swap->count; i++)
        code = aom_party_wait(swap->party, swap->posts[i], error);
    return code;
}

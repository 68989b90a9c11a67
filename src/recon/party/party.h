/* How ranks keep in step through a job, and fail together.
 *
 * At a meeting, each rank tells all others how it has fared. Any meeting matches any other, so a
 * rank that fails just returns to its outermost job, clearing up on the way, and tells of it there.
 * The others learn of it wherever they meet next, and then meet no more until that job has ended.
 *
 * Every call takes a NULL party, and then only returns the `code` that it was given. */
#ifndef AOM_RECON_PARTY_PARTY_H
#define AOM_RECON_PARTY_PARTY_H

#include <stdint.h>

#include <aomatmul/ranks.h>

#include "base/error.h"

/* Around each collective job. Jobs may nest. The end is a meeting. */
void aom_party_begin(aom_party *party);
int aom_party_end(aom_party *party, int code, aom_error *error);

/* Gives the failure of the first rank that has one. */
int aom_party_meet(aom_party *party, int code, aom_error *error);
/* A meeting that also fails, with EPROTO, unless all have this digest of `what`. */
int aom_party_agree(aom_party *party, int code, const char *what, uint64_t hash, aom_error *error);
/* A meeting that leaves the least of the ranks' values. */
int aom_party_least(aom_party *party, int code, size_t *value, aom_error *error);

/* Does not wait. ECANCELED if another rank has failed in this job; the next meeting tells why. */
int aom_party_heed(aom_party *party, aom_error *error);

/* For a program that signals may stop. Once `stopping` is true this rank waits only briefly for the
 * others, since one may be dead, and mpirun about to kill the rest. If it has to give up on them,
 * the party is of no more use, and the program must exit. */
void aom_party_watch(aom_party *party, bool (*stopping)(void));
/* For a rank that has nothing more to do: naps until rank 0 is at the next meeting. Fails if
 * another rank does, or this one is stopped. */
int aom_party_idle(aom_party *party, aom_error *error);

/* Ranks on this host, and those of them that may use some of this one's cores; itself included. */
int aom_party_housemates(const aom_party *party);
int aom_party_rivals(const aom_party *party);

/* Consecutive parts, of which the first ones have an item more than the last. */
static inline aom_portion aom_portion_of(size_t items, size_t part, size_t parts)
{
    size_t each = items / parts, more = items % parts;
    size_t first = part * each + (part < more ? part : more);
    return (aom_portion){first, first + each + (part < more)};
}

#endif

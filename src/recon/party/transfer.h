/* Moving data between ranks, of any size. All ranks that take part must be known to come: since
 * their last meeting, none may have done anything that could fail on it alone. A failure here
 * breaks the party. A NULL party moves nothing. */
#ifndef AOM_RECON_PARTY_TRANSFER_H
#define AOM_RECON_PARTY_TRANSFER_H

#include "recon/party/party.h"

/* Every rank gets all the items, of which each had its aom_party_share. */
int aom_party_gather(aom_party *party, void *items, size_t count, size_t size, aom_error *error);
/* Every rank gets the bytes of rank `from`. */
int aom_party_spread(aom_party *party, int from, void *bytes, size_t size, aom_error *error);
/* One rank does. It does nothing on a rank that is neither. */
int aom_party_pass(aom_party *party, int from, int to, void *bytes, size_t size, aom_error *error);

/* Messages between pairs of ranks that are set up once, and sent many times. */
typedef struct aom_swap aom_swap;

/* NULL if there is no memory. */
aom_swap *aom_swap_create(aom_party *party);
/* Accepts NULL. */
void aom_swap_destroy(aom_swap *swap);
/* The peer must add its counterpart, of the same size. Neither waits for the other. */
int aom_swap_add(aom_swap *swap, int peer, bool outgoing, void *bytes, size_t size,
                 aom_error *error);
int aom_swap_run(aom_swap *swap, aom_error *error);

#endif

/* One rank's rows of A, and the points of other ranks that those rows reach. */
#ifndef AOM_RECON_CG_HALO_H
#define AOM_RECON_CG_HALO_H

#include "recon/cg/device.h"
#include "recon/party/party.h"

typedef struct aom_cg_halo aom_cg_halo;

/* Narrows the plan of a whole, checked problem to this rank's share, and gives it an operand. Waits
 * for no other rank. Whatever the result, end with aom_cg_halo_close, when the plan is done with.
 */
int aom_cg_halo_open(aom_party *party, aom_cg_plan *plan, aom_cg_halo **halo, aom_error *error);
/* Accepts NULL. */
void aom_cg_halo_close(aom_cg_halo *halo);

/* Collective. Completes the plan's operand, once the device has offered its own points. */
int aom_cg_halo_fill(aom_cg_halo *halo, aom_error *error);
/* Collective. Leaves all the ranks' x in the operand, end to end. */
int aom_cg_halo_collect(aom_cg_halo *halo, aom_error *error);

#endif

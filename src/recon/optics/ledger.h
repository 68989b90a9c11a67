/* Integrals that are owed to entries of tables. They wait until there are enough for a GPU. */
#ifndef AOM_RECON_OPTICS_LEDGER_H
#define AOM_RECON_OPTICS_LEDGER_H

#include "recon/optics/gauss.h"
#include "recon/optics/sheet.h"

/* One integral. If it is waiting, then value and error are 0. */
typedef struct aom_claim {
    bool waiting;
    size_t job;
    double value, error;
} aom_claim;

typedef struct aom_debt {
    aom_sheet *sheet;
    size_t entry, job;
    double weight;
} aom_debt;

typedef struct aom_ledger {
    aom_integrator *integrator;
    aom_gauss coarse, fine;
    aom_form form; /* of all that wait */
    size_t jobs, debts;
    aom_integral_job *job;
    aom_integral *result;
    aom_debt *debt;
} aom_ledger;

/* For `room` claims and as many payments between settlements. Close it even if this fails. */
int aom_ledger_open(aom_ledger *ledger, aom_integrator *integrator, size_t room, aom_error *error);
void aom_ledger_close(aom_ledger *ledger);

/* A job's scale, for squares with these sides. */
double aom_ledger_scale(const aom_ledger *ledger, aom_form form, double first, double second);
/* The form must be that of those that wait, and the separation must not be negative. */
aom_claim aom_ledger_claim(aom_ledger *ledger, aom_form form, const aom_integral_job *job);
/* Adds weight times the integral to the entry, now or at the settlement. */
void aom_ledger_pay(aom_ledger *ledger, aom_claim claim, double weight, aom_sheet *sheet,
                    size_t entry);
/* Claims are void afterwards. */
int aom_ledger_settle(aom_ledger *ledger, aom_error *error);

#endif

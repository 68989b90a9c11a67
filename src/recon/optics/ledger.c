#include "recon/optics/ledger.h"

#include <stdlib.h>

int aom_ledger_open(aom_ledger *ledger, aom_integrator *integrator, size_t room, aom_error *error)
{
    *ledger = (aom_ledger){integrator,
                           aom_gauss_rule(6),
                           aom_gauss_rule(8),
                           .job = malloc(room * sizeof *ledger->job),
                           .result = malloc(room * sizeof *ledger->result),
                           .debt = malloc(room * sizeof *ledger->debt)};
    return ledger->job && ledger->result && ledger->debt ? 0 : aom_fail_memory(error);
}

void aom_ledger_close(aom_ledger *ledger)
{
    free(ledger->job);
    free(ledger->result);
    free(ledger->debt);
}

/* To five digits, which is plenty for a goal. */
static double slope_variance(const aom_ledger *self, double side)
{
    const aom_structure *table = &self->integrator->tables->structure;
    double sum = 0;
    for (int i = 0; i < self->fine.count; i++) {
        double u = self->fine.node[i];
        sum += self->fine.weight[i] * (1 - u) *
               (aom_structure_at(table, side, side * u) - aom_structure_at(table, 0, side * u));
    }
    /* Under an outer scale far below the side, the nodes miss all that there is. */
    return 2 * fmax(sum, aom_structure_at(table, side, 0) / 100) / (side * side);
}

double aom_ledger_scale(const aom_ledger *ledger, aom_form form, double first, double second)
{
    if (form == AOM_FORM_CELLS)
        return 1 / ledger->integrator->cell_unit;
    double variance = sqrt(slope_variance(ledger, first) * slope_variance(ledger, second));
    return 1 / (form == AOM_FORM_PHASE ? variance * first : variance);
}

static double apply(const aom_ledger *self, const aom_gauss *rule, const aom_integral_job *job)
{
    double sum = 0;
    for (int i = 0; i < rule->count; i++)
        sum +=
            rule->weight[i] * aom_slope_with_phase(self->integrator->tables, job, &rule->node[i]);
    return sum;
}

/* Separations of slopes from phase points far outnumber the others. Where the point is a side or
 * more from both edges, the integrand is analytic along the line, and a few nodes do what a lattice
 * does with thousands. The error is the distance to a coarser rule, and so errs on the high side.
 */
static bool try_gauss(aom_ledger *self, const aom_integral_job *job, aom_claim *claim)
{
    aom_separation s = job->apart;
    double x = s.x - s.first / 2, y = s.y > s.first / 2 ? s.y - s.first / 2 : 0;
    if (x * x + y * y < s.first * s.first * (1 - AOM_SLACK))
        return false;
    double value = apply(self, &self->fine, job);
    *claim = (aom_claim){.value = value, .error = fabs(value - apply(self, &self->coarse, job))};
    aom_effort *effort = &self->integrator->effort;
    effort->evaluations += (uint64_t)self->fine.count + (uint64_t)self->coarse.count;
    bool enough = claim->error * job->scale <= self->integrator->tolerance;
    effort->integrals += enough;
    return enough;
}

aom_claim aom_ledger_claim(aom_ledger *ledger, aom_form form, const aom_integral_job *job)
{
    aom_claim claim;
    if (form == AOM_FORM_PHASE && try_gauss(ledger, job, &claim))
        return claim;
    ledger->form = form;
    ledger->job[ledger->jobs] = *job;
    return (aom_claim){.waiting = true, .job = ledger->jobs++};
}

static void add(aom_sheet *sheet, size_t entry, double weight, double value, double error)
{
    sheet->value[entry] += weight * value;
    if (sheet->error)
        sheet->error[entry] += fabs(weight) * error;
}

void aom_ledger_pay(aom_ledger *ledger, aom_claim claim, double weight, aom_sheet *sheet,
                    size_t entry)
{
    if (claim.waiting)
        ledger->debt[ledger->debts++] = (aom_debt){sheet, entry, claim.job, weight};
    else
        add(sheet, entry, weight, claim.value, claim.error);
}

int aom_ledger_settle(aom_ledger *ledger, aom_error *error)
{
    if (ledger->jobs == 0)
        return 0;
    int code = aom_integrator_run(ledger->integrator, ledger->form, ledger->job, ledger->jobs,
                                  ledger->result, error);
    for (size_t i = 0; code == 0 && i < ledger->debts; i++) {
        const aom_debt *debt = &ledger->debt[i];
        const aom_integral *result = &ledger->result[debt->job];
        add(debt->sheet, debt->entry, debt->weight, result->value, result->error);
    }
    ledger->jobs = ledger->debts = 0;
    return code;
}

/* Rounds of refinement. In each, members that want the same shifts of one lattice share passes. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "recon/compute.h"
#include "recon/lattice/lattice.h"
#include "recon/lattice/refine.h"
#include "recon/party/transfer.h"

/* A member that has not finished. */
typedef struct task {
    size_t member;
    aom_refinement next;
    uint64_t pooled; /* shifts of that lattice that earlier rounds took */
    /* Of the shifts' sums, less the first, since they agree in most of their digits. The wide type
     * also keeps the squares of any doubles from overflowing or vanishing. */
    long double origin, sum, squares;
} task;

typedef struct job {
    aom_lattice *lattice;
    aom_party *party;
    const aom_integrand *integrand;
    aom_lattice_options options;
    aom_integral *integrals;
    task *tasks;
    size_t *members; /* of the tasks, in their order */
    size_t pending;
    aom_effort effort;
} job;

static int compare_steps(const void *first, const void *second)
{
    const task *a = first, *b = second;
    if (a->next.points != b->next.points)
        return a->next.points < b->next.points ? -1 : 1;
    if (a->pooled != b->pooled)
        return a->pooled < b->pooled ? -1 : 1;
    return (a->next.shifts > b->next.shifts) - (a->next.shifts < b->next.shifts);
}

/* Strip after strip and shift after shift, however they were cut into passes. */
static void collect(task *self, const aom_pass *pass, const double *sums)
{
    for (size_t shift = 0; shift < pass->shifts; shift++) {
        long double total = 0;
        for (size_t strip = 0; strip < pass->rule.strips; strip++)
            total += sums[(shift * pass->rule.strips + strip) * pass->member_count];
        if (pass->first_shift + shift == 0) {
            self->origin = total;
            self->sum = self->squares = 0;
        }
        long double deviation = total - self->origin;
        self->sum += deviation;
        self->squares += deviation * deviation;
    }
}

/* Ranks must add up parts of one lattice, and a tie between two generating vectors may be broken by
 * how a processor's FFT rounds. */
static int plan_pass(job *self, size_t points, aom_pass *pass, aom_error *error)
{
    int code =
        aom_lattice_plan(self->lattice, self->integrand, &self->options, points, pass, error);
    code = aom_party_meet(self->party, code, error);
    return code != 0 ? code
                     : aom_party_spread(self->party, 0, pass->rule.vector, sizeof pass->rule.vector,
                                        error);
}

/* Every rank gets every pair's sum, and so adds them up as one rank would. */
static int run_pass(job *self, const aom_pass *pass, aom_error *error)
{
    aom_party *party = self->party;
    size_t pairs = aom_pass_pairs(pass);
    int code = aom_queue_run(self->lattice->queue, pass, aom_party_share(party, pairs),
                             &self->effort, error);
    if (!party)
        return code;
    uint64_t hash = AOM_HASH_COUNTS(0, pass->rule.points, pass->first_shift, pass->shifts);
    hash = aom_hash_bytes(hash, pass->members, pass->member_count * sizeof *pass->members);
    code = aom_party_agree(party, code, "how they refine the integrals", hash, error);
    return code != 0 ? code : aom_party_gather(party, pass->sums, pairs, sizeof *pass->sums, error);
}

/* Tasks from `first` to before `end` take the same step. */
static int run_group(job *self, size_t first, size_t end, aom_error *error)
{
    aom_refinement step = self->tasks[first].next;
    uint64_t first_shift = self->tasks[first].pooled, end_shift = first_shift + step.shifts;
    aom_pass pass = {0};
    int code = plan_pass(self, step.points, &pass, error);
    if (code != 0 || step.shifts == 0)
        return code;
    size_t room = AOM_PASS_MAX_PAIRS / pass.rule.strips, shifts = aom_min_size(step.shifts, room);
    size_t members = step.shifts < room ? room / step.shifts : 1;
    for (; first < end; first += pass.member_count) {
        pass.members = self->members + first;
        pass.member_count = aom_min_size(end - first, members);
        for (uint64_t shift = first_shift; shift < end_shift; shift += shifts) {
            pass.first_shift = shift;
            pass.shifts = aom_min_size(end_shift - shift, shifts);
            code = run_pass(self, &pass, error);
            if (code != 0)
                return code;
            for (size_t i = 0; i < pass.member_count; i++)
                collect(&self->tasks[first + i], &pass, pass.sums + i);
        }
    }
    return 0;
}

static void estimate(const task *done, aom_integral *integral)
{
    integral->points = done->next.points;
    integral->shifts = done->pooled + done->next.shifts;
    integral->evaluations += done->next.points * done->next.shifts;
    integral->iterations++;
    long double shifts = (long double)integral->shifts, mean = done->sum / shifts;
    long double variance = fabsl(done->squares - mean * done->sum) / (shifts * (shifts - 1));
    integral->value = (double)((done->origin + mean) / integral->points);
    integral->error = (double)(sqrtl(variance) / integral->points);
}

/* Returns whether the task goes on. */
static bool judge(const aom_lattice_options *options, task *done, aom_integral *integral)
{
    if (!isfinite(integral->value) || !isfinite(integral->error)) {
        integral->value = integral->error = NAN;
        integral->status = AOM_INTEGRAL_NOT_FINITE;
    } else if (integral->error <= aom_refine_goal(options, integral->value)) {
        integral->status = AOM_INTEGRAL_CONVERGED;
    } else {
        done->next = aom_refine(options, integral);
        done->pooled = done->next.points == integral->points ? integral->shifts : 0;
        if (done->next.shifts == 0)
            integral->status = AOM_INTEGRAL_MISSED;
    }
    return integral->status == AOM_INTEGRAL_UNFINISHED;
}

static int run_round(job *self, aom_error *error)
{
    task *tasks = self->tasks;
    size_t count = self->pending;
    for (size_t i = 0; i < count; i++) {
        self->members[i] = tasks[i].member;
        self->effort.total += tasks[i].next.points * tasks[i].next.shifts;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_steps(&tasks[first], &tasks[end]) == 0)
            end++;
        int code = run_group(self, first, end, error);
        if (code != 0)
            return code;
    }
    self->pending = 0;
    for (size_t i = 0; i < count; i++) {
        aom_integral *integral = &self->integrals[tasks[i].member];
        estimate(&tasks[i], integral);
        if (judge(&self->options, &tasks[i], integral))
            tasks[self->pending++] = tasks[i];
    }
    qsort(tasks, self->pending, sizeof *tasks, compare_steps);
    return 0;
}

static int run_rounds(job *self, size_t count, aom_error *error)
{
    self->tasks = calloc(count, sizeof *self->tasks);
    self->members = calloc(count, sizeof *self->members);
    int code = self->tasks && self->members ? 0 : aom_fail_memory(error);
    aom_refinement first = {self->options.points, (uint64_t)self->options.shifts};
    for (; code == 0 && self->pending < count; self->pending++)
        self->tasks[self->pending] = (task){.member = self->pending, .next = first};
    while (code == 0 && self->pending > 0)
        code = run_round(self, error);
    free(self->tasks);
    free(self->members);
    return code;
}

static int describe_failure(const job *self, const aom_integral *integral, aom_error *error)
{
    if (integral->status == AOM_INTEGRAL_NOT_FINITE)
        return aom_fail(error, EDOM, "the integrand or its sum is NaN or infinite");
    return aom_fail(error, ERANGE,
                    "the error is still %.3g after %zu evaluations, and the goal is %.3g; raise "
                    "the budget or the goal, or try another transform",
                    integral->error, (size_t)integral->evaluations,
                    aom_refine_goal(&self->options, integral->value));
}

/* Fails if any member ended in this way. */
static int check_none(const job *self, size_t count, aom_integral_status status, aom_error *error)
{
    size_t found = 0, first = 0;
    for (size_t member = 0; member < count; member++)
        if (self->integrals[member].status == status && found++ == 0)
            first = member;
    if (found == 0)
        return 0;
    int code = describe_failure(self, &self->integrals[first], error);
    if (count == 1)
        return code;
    return aom_fail_within(error, code, "%zu of %zu integrals, first number %zu", found, count,
                           first);
}

static uint64_t hash_request(const job *self, size_t count)
{
    const aom_lattice_options *options = &self->options;
    return AOM_HASH_COUNTS(AOM_HASH_NUMBERS(0, options->absolute, options->relative), count,
                           self->integrand->dimensions, options->transform, options->order,
                           options->points, options->shifts, options->budget, options->seed);
}

int aom_lattice_integrate(aom_lattice *lattice, const aom_integrand *integrand, size_t count,
                          const aom_lattice_options *options, aom_integral *integrals,
                          aom_error *error)
{
    for (size_t member = 0; member < count; member++)
        integrals[member] = (aom_integral){.value = NAN, .error = NAN};
    job self = {.lattice = lattice,
                .party = aom_compute_party(lattice->compute),
                .integrand = integrand,
                .integrals = integrals,
                .effort = {.stage = "integrating"}};
    double bytes = (double)count * (sizeof *self.tasks + sizeof *self.members);
    aom_party_begin(self.party);
    int code = aom_lattice_settle(integrand, options, &self.options, error);
    if (code == 0)
        code = aom_queue_load(lattice->queue, integrand, bytes, error);
    code = aom_party_agree(self.party, code, "the integrals or their options",
                           hash_request(&self, count), error);
    if (code == 0 && count > 0)
        code = run_rounds(&self, count, error);
    if (code == 0)
        code = check_none(&self, count, AOM_INTEGRAL_NOT_FINITE, error);
    if (code == 0)
        code = check_none(&self, count, AOM_INTEGRAL_MISSED, error);
    return aom_party_end(self.party, code, error);
}

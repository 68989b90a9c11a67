/* Every rank has all of A, and so can work out by itself what each other one needs of it. */
#include "recon/cg/halo.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "recon/party/transfer.h"

#define UNREACHED UINT32_MAX

/* What one other rank is sent. */
typedef struct parcel {
    uint32_t *points; /* among this rank's own */
    size_t count;
    double *values;
} parcel;

struct aom_cg_halo {
    aom_party *party;
    aom_cg_plan *plan;
    aom_cg_operator whole;
    aom_portion own;

    /* For a sparse A. Any other needs every point. */
    size_t *starts;
    uint32_t *columns;
    parcel *parcels; /* one for each rank */
    aom_swap *swap;
};

static size_t line_of(const aom_cg_halo *self)
{
    return self->plan->width * sizeof(double);
}

static aom_portion share_of(const aom_cg_halo *self, int rank)
{
    return aom_portion_of(self->whole.order, (size_t)rank, (size_t)aom_party_count(self->party));
}

/* Numbers, in rising order, the points of `among` that those rows reach. Returns how many. */
static size_t number_reached(const aom_cg_operator *a, aom_portion rows, aom_portion among,
                             uint32_t *places)
{
    for (size_t i = among.first; i < among.end; i++)
        places[i] = UNREACHED;
    for (size_t k = a->starts[rows.first]; k < a->starts[rows.end]; k++)
        if (a->columns[k] >= among.first && a->columns[k] < among.end)
            places[a->columns[k]] = 0;
    uint32_t count = 0;
    for (size_t i = among.first; i < among.end; i++)
        if (places[i] != UNREACHED)
            places[i] = count++;
    return count;
}

static int plan_sending(aom_cg_halo *self, int rank, uint32_t *places, aom_error *error)
{
    aom_cg_plan *plan = self->plan;
    parcel *to = &self->parcels[rank];
    size_t count = number_reached(&self->whole, share_of(self, rank), self->own, places);
    if (count == 0)
        return 0;
    to->points = calloc(count, sizeof *to->points);
    to->values = calloc(count, line_of(self));
    if (!to->points || !to->values)
        return aom_fail_memory(error);
    for (size_t i = self->own.first; i < self->own.end; i++)
        if (places[i] != UNREACHED)
            to->points[to->count++] = (uint32_t)(i - self->own.first);
    if (rank > aom_party_rank(self->party))
        plan->tail = aom_min_size(plan->tail, to->points[0]);
    else if (to->points[count - 1] >= plan->head)
        plan->head = (size_t)to->points[count - 1] + 1;
    return aom_swap_add(self->swap, rank, true, to->values, count * line_of(self), error);
}

/* A rank's points are neighbours in the operand too, so they arrive in place. Each row reaches its
 * own point, since the diagonal is positive. */
static int plan_receiving(aom_cg_halo *self, uint32_t *places, aom_error *error)
{
    aom_cg_plan *plan = self->plan;
    plan->reach =
        number_reached(&self->whole, self->own, (aom_portion){0, self->whole.order}, places);
    int code = 0;
    size_t first = 0;
    for (int rank = 0; code == 0 && rank < aom_party_count(self->party); rank++) {
        aom_portion theirs = share_of(self, rank);
        size_t count = 0;
        for (size_t i = theirs.first; i < theirs.end; i++)
            count += places[i] != UNREACHED;
        if (rank == aom_party_rank(self->party))
            plan->lead = first;
        else
            code = aom_swap_add(self->swap, rank, false, plan->operand + first * plan->width,
                                count * line_of(self), error);
        first += count;
    }
    return code;
}

static int renumber(aom_cg_halo *self, const uint32_t *places, aom_error *error)
{
    const aom_cg_operator *whole = &self->whole;
    aom_cg_operator *a = &self->plan->a;
    size_t first = whole->starts[self->own.first], entries = whole->starts[self->own.end] - first;
    a->starts = self->starts = calloc(a->order + 1, sizeof *self->starts);
    a->columns = self->columns = calloc(entries + 1, sizeof *self->columns);
    a->values += first;
    if (!self->starts || !self->columns)
        return aom_fail_memory(error);
    for (size_t i = 0; i <= a->order; i++)
        self->starts[i] = whole->starts[self->own.first + i] - first;
    for (size_t k = 0; k < entries; k++)
        self->columns[k] = places[whole->columns[first + k]];
    return 0;
}

static int narrow_sparse(aom_cg_halo *self, aom_error *error)
{
    int ranks = aom_party_count(self->party);
    uint32_t *places = calloc(self->whole.order, sizeof *places);
    self->parcels = calloc((size_t)ranks, sizeof *self->parcels);
    self->swap = aom_swap_create(self->party);
    int code = places && self->parcels && self->swap ? 0 : aom_fail_memory(error);
    if (code == 0)
        code = plan_receiving(self, places, error);
    if (code == 0)
        code = renumber(self, places, error);
    self->plan->head = 0;
    for (int rank = 0; code == 0 && rank < ranks; rank++)
        if (rank != aom_party_rank(self->party))
            code = plan_sending(self, rank, places, error);
    free(places);
    return code;
}

static void narrow_factors(double *factors, aom_portion own)
{
    if (factors)
        memmove(factors, factors + own.first, (own.end - own.first) * sizeof *factors);
}

int aom_cg_halo_open(aom_party *party, aom_cg_plan *plan, aom_cg_halo **halo, aom_error *error)
{
    aom_cg_halo *self = *halo = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    aom_portion own = aom_party_share(party, plan->a.order);
    *self = (aom_cg_halo){.party = party, .plan = plan, .whole = plan->a, .own = own};
    plan->operand = aom_lines_alloc(plan->a.order, line_of(self));
    if (!plan->operand)
        return aom_fail_memory(error);
    plan->first = plan->lead = own.first;
    plan->a.order = plan->head = plan->tail = own.end - own.first;
    narrow_factors(plan->weights, own);
    narrow_factors(plan->jacobi, own);
    if (plan->a.form == AOM_CG_DENSE && own.first < own.end)
        plan->a.values += own.first * plan->a.stride;
    return plan->a.form == AOM_CG_SPARSE ? narrow_sparse(self, error) : 0;
}

void aom_cg_halo_close(aom_cg_halo *halo)
{
    if (!halo)
        return;
    aom_swap_destroy(halo->swap);
    for (int rank = 0; halo->parcels && rank < aom_party_count(halo->party); rank++) {
        free(halo->parcels[rank].points);
        free(halo->parcels[rank].values);
    }
    free(halo->parcels);
    free(halo->starts);
    free(halo->columns);
    free(halo->plan->operand);
    free(halo);
}

static int gather(const aom_cg_halo *self, aom_error *error)
{
    return aom_party_gather(self->party, self->plan->operand, self->whole.order, line_of(self),
                            error);
}

int aom_cg_halo_fill(aom_cg_halo *halo, aom_error *error)
{
    if (!halo->swap)
        return gather(halo, error);
    size_t width = halo->plan->width;
    const double *own = halo->plan->operand + halo->plan->lead * width;
    for (int rank = 0; rank < aom_party_count(halo->party); rank++) {
        const parcel *to = &halo->parcels[rank];
        for (size_t i = 0; i < to->count; i++)
            memcpy(to->values + i * width, own + to->points[i] * width, line_of(halo));
    }
    return aom_swap_run(halo->swap, error);
}

int aom_cg_halo_collect(aom_cg_halo *halo, aom_error *error)
{
    const aom_cg_plan *plan = halo->plan;
    memcpy(plan->operand + plan->first * plan->width, plan->x, plan->a.order * line_of(halo));
    return gather(halo, error);
}

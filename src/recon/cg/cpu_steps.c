/* The inner loops run across systems, so no sum's order depends on the instruction set. */
#include "recon/cg/cpu_steps.h"

#include "base/cloned.h"

/* Systems whose sums along a sparse row stay in registers. */
#define LANES 16

typedef struct span {
    size_t first, end, width;
} span;

AOM_INLINED double factor_at(const double *factors, size_t i)
{
    return factors ? factors[i] : 1;
}

AOM_INLINED void multiply_lanes(const aom_cg_operator *a, size_t i, size_t width, size_t lanes,
                                const double *in, double *out)
{
    double sums[LANES] = {0};
    for (size_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
        const double *from = in + a->columns[k] * width;
#pragma GCC unroll 1
        for (size_t s = 0; s < lanes; s++)
            sums[s] += a->values[k] * from[s];
    }
    for (size_t s = 0; s < lanes; s++)
        out[s] = sums[s];
}

AOM_INLINED void multiply_row(const aom_cg_operator *a, size_t i, size_t width, const double *in,
                              double *out)
{
    size_t s = 0;
    for (; s + LANES <= width; s += LANES)
        multiply_lanes(a, i, width, LANES, in + s, out + i * width + s);
    for (; s + 4 <= width; s += 4)
        multiply_lanes(a, i, width, 4, in + s, out + i * width + s);
    for (; s < width; s++)
        multiply_lanes(a, i, width, 1, in + s, out + i * width + s);
}

AOM_INLINED void residual(const aom_cg_work *work, span at, double *restrict rr,
                          double *restrict zr, double *restrict bb)
{
    const aom_cg_plan *plan = work->plan;
    for (size_t i = at.first; i < at.end; i++) {
        const double *b = plan->b + i * at.width, *q = work->q + i * at.width;
        double *r = work->r + i * at.width;
        double weight = factor_at(plan->weights, i), jacobi = factor_at(plan->jacobi, i);
        for (size_t s = 0; s < at.width; s++) {
            double left = r[s] = b[s] - q[s], square = weight * left * left;
            rr[s] += square;
            zr[s] += jacobi * square;
            bb[s] += weight * b[s] * b[s];
        }
    }
}

/* With a history of one, p is its own previous direction. */
AOM_INLINED void update_p(const aom_cg_work *work, size_t slot, span at)
{
    const double *previous = work->p[aom_cg_slot_before(work->plan, slot)];
    double *p = work->p[slot];
    for (size_t i = at.first; i < at.end; i++) {
        double jacobi = factor_at(work->plan->jacobi, i);
        for (size_t s = 0, e = i * at.width; s < at.width; s++, e++)
            p[e] = jacobi * work->r[e] + work->betas[s] * previous[e];
    }
}

AOM_INLINED void part1(const aom_cg_work *work, size_t slot, span at, double *restrict qp)
{
    const aom_cg_plan *plan = work->plan;
    const double *operand = aom_cg_operand(plan, work->p[slot]);
    for (size_t i = at.first; i < at.end; i++) {
        if (plan->a.form == AOM_CG_SPARSE)
            multiply_row(&plan->a, i, at.width, operand, work->q);
        const double *p = work->p[slot] + i * at.width, *q = work->q + i * at.width;
        double weight = factor_at(plan->weights, i);
        for (size_t s = 0; s < at.width; s++)
            qp[s] += weight * q[s] * p[s];
    }
}

AOM_INLINED void part2(const aom_cg_work *work, size_t slot, span at, double *restrict rr,
                       double *restrict zr)
{
    const aom_cg_plan *plan = work->plan;
    const double *alpha = work->alphas + slot * at.width;
    for (size_t i = at.first; i < at.end; i++) {
        const double *q = work->q + i * at.width;
        double *r = work->r + i * at.width;
        double weight = factor_at(plan->weights, i), jacobi = factor_at(plan->jacobi, i);
        for (size_t s = 0; s < at.width; s++) {
            double left = r[s] -= alpha[s] * q[s], square = weight * left * left;
            rr[s] += square;
            zr[s] += jacobi * square;
        }
    }
}

AOM_INLINED void update_x(const aom_cg_work *work, size_t slots, span at)
{
    for (size_t i = at.first; i < at.end; i++) {
        double *restrict x = work->plan->x + i * at.width;
        for (size_t slot = 0; slot < slots; slot++) {
            const double *alpha = work->alphas + slot * at.width, *p = work->p[slot] + i * at.width;
            for (size_t s = 0; s < at.width; s++)
                x[s] += alpha[s] * p[s];
        }
    }
}

AOM_INLINED void take(const aom_cg_work *work, aom_cg_step step, size_t slot, span at, double *sums)
{
    for (size_t k = 0; k < AOM_CG_MOST_SUMS * at.width; k++)
        sums[k] = 0;
    switch (step) {
    case AOM_CG_MULTIPLY:
        for (size_t i = at.first; i < at.end; i++)
            multiply_row(&work->plan->a, i, at.width, aom_cg_operand(work->plan, work->plan->x),
                         work->q);
        break;
    case AOM_CG_RESIDUAL:
        residual(work, at, sums, sums + at.width, sums + 2 * at.width);
        break;
    case AOM_CG_UPDATE_P:
        update_p(work, slot, at);
        break;
    case AOM_CG_PART1:
        part1(work, slot, at, sums);
        break;
    case AOM_CG_PART2:
        part2(work, slot, at, sums, sums + at.width);
        break;
    case AOM_CG_UPDATE_X:
        update_x(work, slot, at);
        break;
    }
}

AOM_CLONED static void take_any(const aom_cg_work *work, aom_cg_step step, size_t slot, span at,
                                double *sums)
{
    take(work, step, slot, at, sums);
}

/* A single system gets code without the inner loops. */
void aom_cg_cpu_step(const aom_cg_work *work, aom_cg_step step, size_t slot, size_t first,
                     size_t end, double *sums)
{
    if (work->plan->width > 1) {
        take_any(work, step, slot, (span){first, end, work->plan->width}, sums);
        return;
    }
    double own[AOM_CG_MOST_SUMS];
    take(work, step, slot, (span){first, end, 1}, own);
    for (size_t k = 0; k < AOM_CG_MOST_SUMS; k++)
        sums[k] = own[k];
}

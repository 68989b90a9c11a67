#include "recon/cg/digest.h"

#include "base/hash.h"
#include "recon/cg/check.h"

static uint64_t hash_operator(uint64_t hash, const aom_cg_operator *a)
{
    hash = AOM_HASH_COUNTS(hash, a->form, a->order);
    for (size_t i = 0; a->form == AOM_CG_DENSE && i < a->order; i++)
        hash = aom_hash_bytes(hash, a->values + i * a->stride, a->order * sizeof *a->values);
    if (a->form != AOM_CG_SPARSE)
        return hash;
    hash = aom_hash_bytes(hash, a->starts, (a->order + 1) * sizeof *a->starts);
    hash = aom_hash_bytes(hash, a->columns, a->starts[a->order] * sizeof *a->columns);
    return aom_hash_bytes(hash, a->values, a->starts[a->order] * sizeof *a->values);
}

/* A sum, so that each rank can go through its own memory in order. */
static uint64_t hash_vectors(const double *values, aom_cg_strides strides, size_t length,
                             size_t systems)
{
    strides = aom_cg_strides_or_default(strides, length);
    bool by_point = strides.point > strides.system;
    uint64_t sum = 0;
    for (size_t outer = 0; outer < (by_point ? length : systems); outer++) {
        for (size_t inner = 0; inner < (by_point ? systems : length); inner++) {
            size_t i = by_point ? outer : inner, s = by_point ? inner : outer;
            sum +=
                AOM_HASH_NUMBERS(i * systems + s, values[i * strides.point + s * strides.system]);
        }
    }
    return sum;
}

uint64_t aom_cg_digest(const aom_cg_problem *problem, const aom_cg_options *options,
                       const aom_cg_plan *plan)
{
    uint64_t hash =
        AOM_HASH_COUNTS(AOM_HASH_NUMBERS(0, plan->limits.tolerance), plan->limits.most_iterations,
                        plan->history, problem->systems, options->warm, options->keep_unconverged);
    hash = hash_operator(hash, &plan->a);
    hash = aom_hash_bytes(hash, plan->weights, plan->a.order * sizeof *plan->weights);
    hash = aom_hash_bytes(hash, plan->jacobi, plan->a.order * sizeof *plan->jacobi);
    for (size_t c = 0; c < problem->component_count; c++) {
        const aom_cg_component *each = &problem->components[c];
        hash = aom_hash_word(
            hash, hash_vectors(each->b, each->b_strides, each->length, problem->systems));
        if (options->warm)
            hash = aom_hash_word(
                hash, hash_vectors(each->x, each->x_strides, each->length, problem->systems));
    }
    return hash;
}

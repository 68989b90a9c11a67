/* What tells whether ranks have been given the same inversion. */
#include "array/digest.h"
#include "recon/invert/job.h"

static uint64_t hash_operand(uint64_t hash, const aom_operand *operand)
{
    return aom_array_digest(aom_hash_word(hash, operand->orientation), &operand->array);
}

uint64_t aom_invert_digest(const aom_invert_job *job)
{
    const aom_invert_problem *problem = job->problem;
    const aom_invert_options *options = &job->options;
    uint64_t hash = AOM_HASH_NUMBERS(0, options->dead, options->tolerance);
    hash = AOM_HASH_COUNTS(hash, options->most_iterations, options->pair, problem->mirror_count);
    hash = hash_operand(hash_operand(hash, &problem->sensor_mask), &problem->noise);
    hash = hash_operand(hash_operand(hash, &problem->filter), &problem->start);
    for (size_t i = 0; i < problem->mirror_count; i++) {
        const aom_invert_mirror *mirror = &problem->mirrors[i];
        hash = AOM_HASH_NUMBERS(aom_hash_word(hash, mirror->poked), mirror->lambda);
        hash = hash_operand(hash_operand(hash, &mirror->response), &mirror->mask);
        hash = hash_operand(hash_operand(hash, &mirror->basis), &mirror->avoid);
        hash = hash_operand(hash, &mirror->prior);
    }
    return hash;
}

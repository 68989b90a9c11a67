/* One frame, across all partitions. */
#include "multiplier/stages.h"

#include <string.h>

#include "base/memory.h"
#include "multiplier/internal.h"

void aom_multiplier_begin(aom_multiplier *multiplier, const aom_matrix *matrix)
{
    multiplier->current = matrix;
    for (size_t i = 0; i < matrix->shares; i++)
        aom_partition_begin(&multiplier->partition[i], matrix->share[i].block,
                            matrix->input + matrix->share[i].first_column);
}

void aom_multiplier_feed(aom_multiplier *multiplier, size_t columns)
{
    const aom_matrix *matrix = multiplier->current;
    /* Partition 0 comes last: its work is done by this thread. */
    for (size_t i = matrix->shares; i-- > 0;) {
        const aom_share *share = &matrix->share[i];
        if (columns > share->first_column)
            aom_partition_supply(
                &multiplier->partition[i],
                aom_min_size(columns - share->first_column, share->block->columns));
    }
}

void aom_multiplier_feed_raw(aom_multiplier *multiplier, const aom_raw *raw)
{
    const aom_matrix *matrix = multiplier->current;
    for (size_t i = 0; i < matrix->shares; i++) {
        aom_partition *partition = &multiplier->partition[i];
        partition->own_raw = *raw;
        partition->own_raw.origin = (uint32_t)matrix->share[i].first_column;
        partition->raw = &partition->own_raw;
    }
    aom_multiplier_feed(multiplier, matrix->columns);
}

aom_findings aom_multiplier_findings(const aom_multiplier *multiplier)
{
    const aom_matrix *matrix = multiplier->current;
    aom_findings all = multiplier->partition[0].engine->findings;
    for (size_t i = 1; i < matrix->shares && matrix->split == AOM_AXIS_COLUMNS; i++) {
        const aom_findings *more = &multiplier->partition[i].engine->findings;
        all.finite = all.finite && more->finite;
        all.digest += more->digest;
        all.flux += more->flux;
    }
    return all;
}

int aom_multiplier_await(aom_multiplier *multiplier, aom_stage stage, int64_t deadline,
                         aom_error *error)
{
    /* Those without a share answer at once, but may have failed in an earlier frame. */
    for (size_t i = 0; i < multiplier->partitions; i++) {
        aom_partition *partition = &multiplier->partition[i];
        int code = aom_partition_await(partition, stage, deadline);
        if (code == ETIMEDOUT)
            return code;
        if (code == 0 || (code == AOM_RANK_LATE && i >= multiplier->current->shares))
            continue;
        aom_multiplier_abort(multiplier);
        if (code == AOM_RANK_LATE)
            return code;
        return aom_fail(error, code, "partition %zu on %s failed: %s", i, partition->device,
                        partition->engine->failure.message);
    }
    return 0;
}

void aom_multiplier_collect(const aom_multiplier *multiplier, float *y)
{
    const aom_matrix *matrix = multiplier->current;
    for (size_t i = 0; i < matrix->shares; i++) {
        const aom_prepared *block = matrix->share[i].block;
        if (i == 0 || matrix->split == AOM_AXIS_ROWS)
            memcpy(y + matrix->share[i].first_row, block->result, block->rows * sizeof *y);
        else
            for (size_t r = 0; r < block->rows; r++)
                y[r] += block->result[r];
    }
}

aom_partition_times aom_multiplier_times(const aom_multiplier *multiplier, size_t partition)
{
    return partition < multiplier->current->shares ? multiplier->partition[partition].times
                                                   : (aom_partition_times){0};
}

void aom_multiplier_abort(aom_multiplier *multiplier)
{
    for (size_t i = 0; i < multiplier->partitions; i++)
        aom_partition_abort(&multiplier->partition[i]);
}

bool aom_multiplier_has_deadline(const aom_multiplier *multiplier)
{
    return multiplier->has_deadline;
}

int aom_multiplier_check(const aom_multiplier *multiplier, aom_error *error)
{
    for (size_t i = 0; i < multiplier->partitions; i++) {
        const aom_partition *it = &multiplier->partition[i];
        if (it->engine->ops->is_lost && it->engine->ops->is_lost(it->engine))
            return aom_fail(error, EIO, "partition %zu on %s failed: its rank is lost", i,
                            it->device);
    }
    return 0;
}

void aom_multiplier_rest(aom_multiplier *multiplier)
{
    /* The other partitions' threads notice by themselves. */
    aom_engine_rest(multiplier->partition[0].engine);
}

int aom_multiplier_apply(aom_multiplier *multiplier, const aom_matrix *matrix, const float *x,
                         float *y, aom_error *error)
{
    memcpy(matrix->input, x, matrix->columns * sizeof *x);
    aom_multiplier_begin(multiplier, matrix);
    aom_multiplier_feed(multiplier, matrix->columns);
    int code = aom_multiplier_await(multiplier, AOM_STAGE_OVER, AOM_NEVER, error);
    if (code == 0)
        aom_multiplier_collect(multiplier, y);
    return code == AOM_RANK_LATE ? aom_fail(error, code, "a rank has missed its deadline") : code;
}

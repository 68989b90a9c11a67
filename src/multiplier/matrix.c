/* Dividing a matrix among the partitions. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/node.h"
#include "engine/block.h"
#include "multiplier/internal.h"

/* No engine's count of bytes can overflow below this, however it pads its rows. */
#define MOST_WEIGHTS (SIZE_MAX / 1024)

/* Rows need no final sum, so they are taken whenever there are enough to go round. */
static aom_axis choose_split(const aom_multiplier *multiplier, const aom_matrix_view *view)
{
    if (multiplier->split != AOM_AXIS_AUTO)
        return multiplier->split;
    bool enough = view->rows >= multiplier->partitions || view->rows >= view->columns;
    return enough ? AOM_AXIS_ROWS : AOM_AXIS_COLUMNS;
}

int aom_multiplier_weigh(aom_multiplier *multiplier, const double *weights, size_t count,
                         aom_error *error)
{
    if (!weights || count != multiplier->partitions)
        return aom_fail(error, EINVAL, "one weight is needed for each partition: %zu, not %zu",
                        multiplier->partitions, weights ? count : 0);
    for (size_t i = 0; i < count; i++)
        if (!(weights[i] >= AOM_LEAST_WEIGHT && weights[i] <= AOM_MOST_WEIGHT))
            return aom_fail(error, EINVAL, "partition %zu's weight must be from %g to %g, not %g",
                            i, AOM_LEAST_WEIGHT, AOM_MOST_WEIGHT, weights[i]);
    pthread_mutex_lock(&multiplier->preparing);
    for (size_t i = 0; i < count; i++)
        multiplier->weight[i] = weights[i];
    pthread_mutex_unlock(&multiplier->preparing);
    return 0;
}

/* Where a share begins, or with `index == shares` where the last ends. Each gets a line at least.
 */
static size_t boundary(const double *weight, size_t shares, size_t lines, size_t index)
{
    double total = 0, before = 0;
    for (size_t i = 0; i < shares; i++)
        total += weight[i];
    size_t at = 0;
    for (size_t i = 0; i < index; i++) {
        before += weight[i];
        size_t fair = (size_t)((double)lines * before / total);
        at = aom_min_size(fair > at ? fair : at + 1, lines - (shares - 1 - i));
    }
    return index == shares ? lines : at;
}

static int prepare_shares(aom_multiplier *multiplier, const aom_matrix_view *view,
                          const aom_storage *storage, aom_matrix *matrix, aom_error *error)
{
    bool by_rows = matrix->split == AOM_AXIS_ROWS;
    size_t lines = by_rows ? view->rows : view->columns;
    size_t shares = aom_min_size(multiplier->partitions, lines);
    for (size_t i = 0; i < shares; i++) {
        size_t first = boundary(multiplier->weight, shares, lines, i);
        size_t count = boundary(multiplier->weight, shares, lines, i + 1) - first;
        aom_share *share = &matrix->share[i];
        share->first_row = by_rows ? first : 0;
        share->first_column = by_rows ? 0 : first;
        aom_matrix_view block = aom_block_of(view, share->first_row, by_rows ? count : view->rows,
                                             share->first_column, by_rows ? view->columns : count);
        aom_partition *partition = &multiplier->partition[i];
        const aom_engine_ops *ops = partition->engine->ops;
        if (storage->precision == AOM_PRECISION_F16 && !ops->has_f16)
            return aom_fail(error, ENOTSUP, "engine \"%s\" stores float32 only",
                            aom_engine_names[ops->kind]);
        aom_node_policy policy = aom_node_prefer(multiplier->node[i]);
        int code = ops->prepare(partition->engine, &block, storage, &share->block, error);
        aom_node_restore(&policy);
        if (code != 0)
            return aom_fail_within(error, code, "%s", partition->device);
        matrix->shares++;
    }
    return 0;
}

static int find_input(aom_matrix *matrix, aom_error *error)
{
    const aom_prepared *first = matrix->share[0].block;
    if (first && first->columns == matrix->columns)
        matrix->input = first->inbox;
    else
        matrix->input = matrix->own_input = aom_pages_alloc(matrix->columns * sizeof(float));
    return matrix->input ? 0 : aom_fail_memory(error);
}

int aom_multiplier_store(aom_multiplier *multiplier, const aom_matrix_view *view,
                         const aom_storage *storage, aom_matrix **matrix, aom_error *error)
{
    if ((unsigned)storage->precision > AOM_PRECISION_F16)
        return aom_fail(error, EINVAL, "%d is not a precision", (int)storage->precision);
    if (!view->data || view->rows == 0 || view->columns == 0)
        return aom_fail(error, EINVAL, "the matrix is empty");
    if (view->rows > MOST_WEIGHTS / view->columns)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large", view->rows,
                        view->columns);
    aom_matrix *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->rows = view->rows;
    self->columns = view->columns;
    self->split = choose_split(multiplier, view);

    pthread_mutex_lock(&multiplier->preparing);
    int code = prepare_shares(multiplier, view, storage, self, error);
    pthread_mutex_unlock(&multiplier->preparing);
    if (code == 0)
        code = find_input(self, error);
    if (code == 0)
        *matrix = self;
    else
        aom_multiplier_retire(multiplier, self);
    return code;
}

int aom_multiplier_prepare_as(aom_multiplier *multiplier, const aom_matrix_view *view,
                              aom_precision precision, aom_matrix **matrix, aom_error *error)
{
    return aom_multiplier_store(multiplier, view, &(aom_storage){.precision = precision}, matrix,
                                error);
}

int aom_multiplier_prepare(aom_multiplier *multiplier, const aom_matrix_view *view,
                           aom_matrix **matrix, aom_error *error)
{
    return aom_multiplier_prepare_as(multiplier, view, AOM_PRECISION_F32, matrix, error);
}

double aom_matrix_storage_error(const aom_matrix *matrix)
{
    aom_rounding all = {0};
    for (size_t i = 0; i < matrix->shares; i++) {
        all.error += matrix->share[i].block->rounding.error;
        all.size += matrix->share[i].block->rounding.size;
    }
    return all.size > 0 ? sqrt(all.error / all.size) : 0;
}

void aom_multiplier_retire(aom_multiplier *multiplier, aom_matrix *matrix)
{
    if (!matrix)
        return;
    pthread_mutex_lock(&multiplier->preparing);
    for (size_t i = 0; i < matrix->shares; i++) {
        aom_engine *engine = multiplier->partition[i].engine;
        engine->ops->retire(engine, matrix->share[i].block);
    }
    pthread_mutex_unlock(&multiplier->preparing);
    aom_pages_free(matrix->own_input);
    free(matrix);
}

float *aom_matrix_input(const aom_matrix *matrix)
{
    return matrix->input;
}

bool aom_matrix_is_eager(const aom_matrix *matrix)
{
    for (size_t i = 0; i < matrix->shares; i++)
        if (matrix->share[i].block->eager)
            return true;
    return false;
}

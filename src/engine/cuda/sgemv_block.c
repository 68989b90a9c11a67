#include "engine/cuda/sgemv_block.h"

#include <limits.h>

#include "base/memory.h"
#include "engine/block.h"

/* Floats; every buffer and every line of the matrix starts on such a boundary. */
#define ALIGNMENT 64

int aom_cublas_check(cublasStatus_t status, const char *doing, aom_error *error)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return 0;
    return aom_fail(error, EIO, "%s: %s", doing, cublasGetStatusString(status));
}

int aom_sgemv_place(aom_sgemv_block *block, aom_card *card, const aom_matrix_view *view,
                    aom_axis layout, aom_error *error)
{
    if (view->rows > INT_MAX / 2 || view->columns > INT_MAX / 2)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large for cuBLAS", view->rows,
                        view->columns);
    block->base.rows = view->rows;
    block->base.columns = view->columns;
    block->layout = layout == AOM_AXIS_AUTO ? AOM_AXIS_ROWS : layout;
    aom_matrix_view lines = block->layout == AOM_AXIS_ROWS ? *view : aom_block_transposed(view);
    block->stride = aom_round_up(lines.columns, ALIGNMENT / 2);
    size_t x = aom_round_up(view->columns, ALIGNMENT), y = aom_round_up(view->rows, ALIGNMENT);
    int code = aom_card_pin(card, (x + y) * sizeof(float), &block->pinned, error);
    if (code == 0)
        code = aom_card_alloc(card, (x + y + lines.rows * block->stride) * sizeof(float),
                              &block->memory, error);
    if (code != 0)
        return code;
    block->base.inbox = block->pinned->host;
    block->base.result = block->base.inbox + x;
    block->x = block->memory;
    block->y = block->x + x;
    block->matrix = block->y + y;
    return aom_card_upload(card, block->matrix, block->stride, &lines, NULL, NULL, error);
}

void aom_sgemv_release(aom_sgemv_block *block, aom_card *card)
{
    aom_card_free(card, block->memory);
    aom_card_unpin(card, block->pinned);
}

cublasStatus_t aom_sgemv_launch(const aom_sgemv_block *block, cublasHandle_t handle)
{
    const float one = 1, zero = 0;
    int rows = (int)block->base.rows, columns = (int)block->base.columns;
    bool by_rows = block->layout == AOM_AXIS_ROWS;
    return cublasSgemv(handle, by_rows ? CUBLAS_OP_T : CUBLAS_OP_N, by_rows ? columns : rows,
                       by_rows ? rows : columns, &one, block->matrix, (int)block->stride, block->x,
                       1, &zero, block->y, 1);
}

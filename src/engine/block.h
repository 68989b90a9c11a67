/* Cutting and copying views of a matrix. */
#ifndef AOM_ENGINE_BLOCK_H
#define AOM_ENGINE_BLOCK_H

#include <aomatmul/array.h>

static inline aom_matrix_view aom_block_transposed(const aom_matrix_view *view)
{
    return (aom_matrix_view){view->data, view->columns, view->rows, view->column_stride,
                             view->row_stride};
}

static inline aom_matrix_view aom_block_of(const aom_matrix_view *view, size_t first_row,
                                           size_t rows, size_t first_column, size_t columns)
{
    const float *data =
        view->data + first_row * view->row_stride + first_column * view->column_stride;
    return (aom_matrix_view){data, rows, columns, view->row_stride, view->column_stride};
}

/* Copies row r to `to + r * stride`, and leaves the gaps between rows alone. */
void aom_block_copy(float *to, size_t stride, const aom_matrix_view *from);

#endif

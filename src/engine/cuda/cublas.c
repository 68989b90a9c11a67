/* The GPU baseline, and the engine for a shared card: copy, sgemv, copy, as one CUDA graph. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <cublas_v2.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/block.h"
#include "engine/cuda/card.h"

/* What NVIDIA recommends for Hopper and later. Without one, a graph would allocate as it runs. */
#define WORKSPACE_BYTES ((size_t)32 << 20)
/* Floats; every buffer and every line of the matrix starts on such a boundary. */
#define ALIGNMENT 64

typedef struct graph_block {
    aom_prepared base;
    aom_axis layout;
    size_t stride;
    aom_pinned *pinned;
    void *memory;
    float *matrix, *x, *y;
    cudaGraphExec_t graph;
} graph_block;

typedef struct cublas {
    aom_engine base;
    aom_card_user user;
    aom_axis layout;
    cublasHandle_t handle;
    cudaStream_t capture; /* frames keep the user's stream busy while a block is prepared */
    void *workspace;
    size_t loaded_rows, loaded_columns; /* the shape whose kernels are known to be loaded */
} cublas;

static int check_cublas(cublasStatus_t status, const char *doing, aom_error *error)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return 0;
    return aom_fail(error, EIO, "%s: %s", doing, cublasGetStatusString(status));
}

static int enqueue(const cublas *self, const graph_block *block, aom_error *error)
{
    const float one = 1, zero = 0;
    size_t rows = block->base.rows, columns = block->base.columns;
    bool by_rows = block->layout == AOM_AXIS_ROWS;
    cudaError_t in = cudaMemcpyAsync(block->x, block->base.inbox, columns * sizeof(float),
                                     cudaMemcpyHostToDevice, self->capture);
    cublasStatus_t product =
        cublasSgemv(self->handle, by_rows ? CUBLAS_OP_T : CUBLAS_OP_N,
                    (int)(by_rows ? columns : rows), (int)(by_rows ? rows : columns), &one,
                    block->matrix, (int)block->stride, block->x, 1, &zero, block->y, 1);
    cudaError_t out = cudaMemcpyAsync(block->base.result, block->y, rows * sizeof(float),
                                      cudaMemcpyDeviceToHost, self->capture);
    int code = aom_cuda_check(in ? in : out, "cannot record a copy", error);
    return code != 0 ? code : check_cublas(product, "cannot record sgemv", error);
}

static int record(const cublas *self, graph_block *block, aom_error *error)
{
    int code = aom_cuda_check(cudaStreamBeginCapture(self->capture, cudaStreamCaptureModeRelaxed),
                              "cannot record a graph", error);
    if (code != 0)
        return code;
    code = enqueue(self, block, error);
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaStreamEndCapture(self->capture, &graph);
    if (!status && code == 0)
        status = cudaGraphInstantiateWithFlags(&block->graph, graph, 0);
    if (!status && code == 0)
        status = cudaGraphUpload(block->graph, self->capture);
    if (!status)
        status = cudaStreamSynchronize(self->capture);
    if (graph)
        cudaGraphDestroy(graph);
    return code != 0 ? code : aom_cuda_check(status, "cannot build a graph", error);
}

/* A new shape may make cuBLAS load a kernel, which waits for resident kernels to leave. */
static int record_safely(cublas *self, graph_block *block, aom_error *error)
{
    if (block->base.rows == self->loaded_rows && block->base.columns == self->loaded_columns)
        return record(self, block, error);
    aom_card_quiet_begin(self->user.card);
    int code = record(self, block, error);
    aom_card_quiet_end(self->user.card);
    if (code == 0) {
        self->loaded_rows = block->base.rows;
        self->loaded_columns = block->base.columns;
    }
    return code;
}

static int place(aom_card *card, const aom_matrix_view *view, graph_block *block, aom_error *error)
{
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
    return aom_card_upload(card, block->matrix, block->stride, &lines, error);
}

static void retire(aom_engine *engine, aom_prepared *prepared)
{
    aom_card *card = ((cublas *)engine)->user.card;
    graph_block *block = (graph_block *)prepared;
    cudaSetDevice(card->device);
    if (block->graph)
        cudaGraphExecDestroy(block->graph);
    aom_card_free(card, block->memory);
    aom_card_unpin(card, block->pinned);
    free(block);
}

static int prepare(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **prepared, aom_error *error)
{
    (void)storage;
    cublas *self = (cublas *)engine;
    if (view->rows > INT_MAX / 2 || view->columns > INT_MAX / 2)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large for cuBLAS", view->rows,
                        view->columns);
    graph_block *block = calloc(1, sizeof *block);
    if (!block)
        return aom_fail_memory(error);
    block->base.rows = view->rows;
    block->base.columns = view->columns;
    block->layout = self->layout == AOM_AXIS_AUTO ? AOM_AXIS_ROWS : self->layout;
    snprintf(block->base.kernel, sizeof block->base.kernel, "cuBLAS graph, by %s",
             block->layout == AOM_AXIS_ROWS ? "rows" : "columns");

    int code = place(self->user.card, view, block, error);
    if (code == 0)
        code = record_safely(self, block, error);
    if (code != 0) {
        retire(engine, &block->base);
        return code;
    }
    aom_card_weigh(&self->user, view->rows * view->columns);
    *prepared = &block->base;
    return 0;
}

static void feed(aom_engine *engine, size_t first, size_t count)
{
    (void)first, (void)count;
    if (!aom_engine_is_fed(engine))
        return;
    cublas *self = (cublas *)engine;
    cudaError_t status = cudaSetDevice(self->user.card->device);
    if (!status)
        status = cudaGraphLaunch(((graph_block *)engine->current)->graph, self->user.stream);
    aom_cuda_check(status, "cannot launch the graph", &engine->failure);
    aom_card_note_frame(self->user.card);
}

static aom_poll poll_stream(aom_engine *engine, int64_t deadline)
{
    cudaError_t status;
    while ((status = cudaStreamQuery(((cublas *)engine)->user.stream)) == cudaErrorNotReady)
        if (aom_now() >= deadline)
            return AOM_POLL_NOT_YET;
    return aom_cuda_check(status, "the graph failed", &engine->failure) ? AOM_POLL_FAILED
                                                                        : AOM_POLL_DONE;
}

static void abort_frame(aom_engine *engine)
{
    if (engine->failure.code == 0 &&
        poll_stream(engine, aom_now() + AOM_SECOND) == AOM_POLL_NOT_YET)
        aom_error_set(&engine->failure, ETIME, "the graph does not end");
}

static void destroy(aom_engine *engine)
{
    cublas *self = (cublas *)engine;
    aom_card *card = self->user.card;
    aom_card_quiet_begin(card);
    aom_card_leave(&self->user);
    if (self->handle)
        cublasDestroy(self->handle);
    if (self->capture)
        cudaStreamDestroy(self->capture);
    aom_card_free(card, self->workspace);
    aom_card_quiet_end(card);
    free(self);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_CUBLAS,
    .prepare = prepare,
    .retire = retire,
    .feed = feed,
    .poll = poll_stream,
    .abort = abort_frame,
    .destroy = destroy,
};

static int start_cublas(cublas *self, aom_error *error)
{
    int code = aom_cuda_check(cudaStreamCreateWithFlags(&self->capture, cudaStreamNonBlocking),
                              "cannot create a CUDA stream", error);
    if (code == 0)
        code = aom_card_alloc(self->user.card, WORKSPACE_BYTES, &self->workspace, error);
    if (code != 0)
        return code;
    cublasStatus_t status = cublasCreate(&self->handle);
    if (!status)
        status = cublasSetStream(self->handle, self->capture);
    if (!status)
        status = cublasSetWorkspace(self->handle, self->workspace, WORKSPACE_BYTES);
    return check_cublas(status, "cannot start cuBLAS", error);
}

int aom_cublas_create(aom_card *card, aom_axis layout, aom_engine **engine, aom_error *error)
{
    cublas *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->base.ops = &ops;
    self->layout = layout;
    int code = aom_card_join(card, &self->user, 2, error);
    if (code != 0) {
        free(self);
        return code;
    }
    aom_card_quiet_begin(card);
    code = start_cublas(self, error);
    aom_card_quiet_end(card);
    if (code == 0)
        *engine = &self->base;
    else
        destroy(&self->base);
    return code;
}

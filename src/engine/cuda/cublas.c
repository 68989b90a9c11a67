/* The GPU baseline, and the engine for a shared card: copy, sgemv, copy, as one CUDA graph. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engine/cuda/sgemv_block.h"

/* What NVIDIA recommends for Hopper and later. Without one, a graph would allocate as it runs. */
#define WORKSPACE_BYTES ((size_t)32 << 20)

typedef struct graph_block {
    aom_sgemv_block sgemv;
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

static int enqueue(const cublas *self, const aom_sgemv_block *block, aom_error *error)
{
    size_t rows = block->base.rows, columns = block->base.columns;
    cudaError_t in = cudaMemcpyAsync(block->x, block->base.inbox, columns * sizeof(float),
                                     cudaMemcpyHostToDevice, self->capture);
    cublasStatus_t product = aom_sgemv_launch(block, self->handle);
    cudaError_t out = cudaMemcpyAsync(block->base.result, block->y, rows * sizeof(float),
                                      cudaMemcpyDeviceToHost, self->capture);
    int code = aom_cuda_check(in ? in : out, "cannot record a copy", error);
    return code != 0 ? code : aom_cublas_check(product, "cannot record sgemv", error);
}

static int record(const cublas *self, graph_block *block, aom_error *error)
{
    int code = aom_cuda_check(cudaStreamBeginCapture(self->capture, cudaStreamCaptureModeRelaxed),
                              "cannot record a graph", error);
    if (code != 0)
        return code;
    code = enqueue(self, &block->sgemv, error);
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
    const aom_prepared *shape = &block->sgemv.base;
    if (shape->rows == self->loaded_rows && shape->columns == self->loaded_columns)
        return record(self, block, error);
    aom_card_quiet_begin(self->user.card);
    int code = record(self, block, error);
    aom_card_quiet_end(self->user.card);
    if (code == 0) {
        self->loaded_rows = shape->rows;
        self->loaded_columns = shape->columns;
    }
    return code;
}

static void retire(aom_engine *engine, aom_prepared *prepared)
{
    aom_card *card = ((cublas *)engine)->user.card;
    graph_block *block = (graph_block *)prepared;
    cudaSetDevice(card->device);
    if (block->graph)
        cudaGraphExecDestroy(block->graph);
    aom_sgemv_release(&block->sgemv, card);
    free(block);
}

static int prepare(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **prepared, aom_error *error)
{
    (void)storage;
    cublas *self = (cublas *)engine;
    graph_block *block = calloc(1, sizeof *block);
    if (!block)
        return aom_fail_memory(error);
    aom_prepared *base = &block->sgemv.base;
    int code = aom_sgemv_place(&block->sgemv, self->user.card, view, self->layout, error);
    if (code == 0)
        code = record_safely(self, block, error);
    if (code != 0) {
        retire(engine, base);
        return code;
    }
    snprintf(base->kernel, sizeof base->kernel, "cuBLAS graph, by %s",
             block->sgemv.layout == AOM_AXIS_ROWS ? "rows" : "columns");
    aom_card_weigh(&self->user, view->rows * view->columns);
    *prepared = base;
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
    return aom_cublas_check(status, "cannot start cuBLAS", error);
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

/* Our model of the design of milk's GPUMATMULTCONF, for the bench to compare with. It is not
 * milk's code. A thread for the device sleeps on semaphores and makes blocking cuBLAS calls.
 * Where the model is in doubt it favours that design: its host buffers are pinned. */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "engine/cuda/sgemv_block.h"

/* Counted, so that a stopped process is not taken for a dead device. */
#define LONGEST_SLEEP (100 * AOM_MS)
#define MOST_SLEEPS 50

typedef struct milk {
    aom_engine base;
    aom_card_user user;
    aom_axis layout;
    cublasHandle_t handle; /* the thread's, on the default stream, which blocking copies wait for */
    cublasHandle_t loader; /* prepare's, on the user's stream */
    pthread_t thread;
    bool threaded, under_way;
    sem_t start, download, done;  /* semptr1, semptr4 and semptr5; milk never posts the others */
    const aom_sgemv_block *order; /* written before `start`; NULL ends the thread */
    aom_error outcome;            /* written before `done` */
} milk;

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void multiply(milk *self, const aom_sgemv_block *block)
{
    const aom_prepared *host = &block->base;
    cublasStatus_t status =
        cublasSetVector((int)host->columns, sizeof(float), host->inbox, 1, block->x, 1);
    if (!status)
        status = aom_sgemv_launch(block, self->handle);
    take(&self->download);
    if (!status)
        status = cublasGetVector((int)host->rows, sizeof(float), block->y, 1, host->result, 1);
    aom_cublas_check(status, "cannot multiply", &self->outcome);
}

static void *serve(void *argument)
{
    milk *self = argument;
    aom_cuda_check(cudaSetDevice(self->user.card->device), "cannot select the GPU", &self->outcome);
    for (take(&self->start); self->order; take(&self->start)) {
        multiply(self, self->order);
        sem_post(&self->done);
    }
    return NULL;
}

static void feed(aom_engine *engine, size_t first, size_t count)
{
    (void)first, (void)count;
    if (!aom_engine_is_fed(engine))
        return;
    milk *self = (milk *)engine;
    self->order = (const aom_sgemv_block *)engine->current;
    self->under_way = true;
    sem_post(&self->start);
    sem_post(&self->download);
    aom_card_note_frame(self->user.card);
}

/* Ignores the deadline: one unbroken sleep is part of the design. */
static aom_poll await_thread(aom_engine *engine, int64_t deadline)
{
    (void)deadline;
    milk *self = (milk *)engine;
    for (int sleeps = 0; self->under_way && sleeps < MOST_SLEEPS; sleeps++) {
        struct timespec until = aom_timespec(aom_now() + LONGEST_SLEEP);
        self->under_way = sem_clockwait(&self->done, CLOCK_MONOTONIC, &until) != 0;
    }
    if (self->under_way)
        aom_error_set(&engine->failure, ETIME, "cuBLAS does not return");
    else if (self->outcome.code != 0)
        engine->failure = self->outcome;
    return engine->failure.code != 0 ? AOM_POLL_FAILED : AOM_POLL_DONE;
}

static void abort_frame(aom_engine *engine)
{
    if (engine->failure.code == 0)
        await_thread(engine, AOM_NEVER);
}

/* cuBLAS loads a kernel on its first use, and that waits for resident kernels to leave. */
static int load_kernels(milk *self, const aom_sgemv_block *block, aom_error *error)
{
    aom_card_quiet_begin(self->user.card);
    int code = aom_cublas_check(aom_sgemv_launch(block, self->loader), "cannot run sgemv", error);
    if (code == 0)
        code = aom_cuda_check(cudaStreamSynchronize(self->user.stream), "sgemv failed", error);
    aom_card_quiet_end(self->user.card);
    return code;
}

static void retire(aom_engine *engine, aom_prepared *prepared)
{
    aom_sgemv_release((aom_sgemv_block *)prepared, ((milk *)engine)->user.card);
    free(prepared);
}

static int prepare(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **prepared, aom_error *error)
{
    (void)storage;
    milk *self = (milk *)engine;
    aom_sgemv_block *block = calloc(1, sizeof *block);
    if (!block)
        return aom_fail_memory(error);
    int code = aom_sgemv_place(block, self->user.card, view, self->layout, error);
    if (code == 0)
        code = load_kernels(self, block, error);
    if (code != 0) {
        retire(engine, &block->base);
        return code;
    }
    snprintf(block->base.kernel, sizeof block->base.kernel, "our model of milk's design, by %s",
             block->layout == AOM_AXIS_ROWS ? "rows" : "columns");
    aom_card_weigh(&self->user, view->rows * view->columns);
    *prepared = &block->base;
    return 0;
}

static void destroy(aom_engine *engine)
{
    milk *self = (milk *)engine;
    if (self->threaded) {
        self->order = NULL;
        sem_post(&self->start);
        pthread_join(self->thread, NULL);
    }
    aom_card *card = self->user.card;
    aom_card_quiet_begin(card);
    cudaSetDevice(card->device);
    if (self->handle)
        cublasDestroy(self->handle);
    if (self->loader)
        cublasDestroy(self->loader);
    aom_card_leave(&self->user);
    aom_card_quiet_end(card);
    sem_destroy(&self->start);
    sem_destroy(&self->download);
    sem_destroy(&self->done);
    free(self);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_MILK,
    .prepare = prepare,
    .retire = retire,
    .feed = feed,
    .poll = await_thread,
    .abort = abort_frame,
    .destroy = destroy,
};

static int start_cublas(milk *self, aom_error *error)
{
    aom_card_quiet_begin(self->user.card);
    cublasStatus_t status = cublasCreate(&self->handle);
    if (!status)
        status = cublasCreate(&self->loader);
    if (!status)
        status = cublasSetStream(self->loader, self->user.stream);
    aom_card_quiet_end(self->user.card);
    return aom_cublas_check(status, "cannot start cuBLAS", error);
}

int aom_milk_create(aom_card *card, aom_axis layout, aom_engine **engine, aom_error *error)
{
    milk *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->base.ops = &ops;
    self->layout = layout;
    int code = aom_card_join(card, &self->user, 2, error);
    if (code != 0) {
        free(self);
        return code;
    }
    sem_init(&self->start, 0, 0);
    sem_init(&self->download, 0, 0);
    sem_init(&self->done, 0, 0);
    code = start_cublas(self, error);
    if (code == 0)
        code = aom_thread_start(&self->thread, "milk model", serve, self, error);
    self->threaded = code == 0;
    if (code == 0)
        *engine = &self->base;
    else
        destroy(&self->base);
    return code;
}

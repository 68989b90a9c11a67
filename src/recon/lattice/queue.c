#include "recon/lattice/queue.h"

#include <math.h>
#include <stdlib.h>

#include "base/beacon.h"
#include "base/clock.h"
#include "base/thread.h"
#include "recon/compute.h"

#define REPORT_PERIOD (50 * AOM_MS)

/* Packages of pairs grow until they take so long. A GPU's must hide the wait for each one's end. */
#define CPU_PACKAGE_TIME AOM_MS
#define GPU_PACKAGE_TIME (20 * AOM_MS)
/* About the blocks that a large GPU runs at once. */
#define LEAST_GPU_PACKAGE 1024

typedef struct worker {
    aom_queue *queue;
    aom_lattice_gpu *gpu; /* NULL for a CPU thread */
    int device;
    pthread_t thread;
    int code;
    aom_error error;
} worker;

struct aom_queue {
    aom_compute *compute;
    const aom_lattice_gpu_ops *cuda;
    size_t gpus, threads;

    const aom_pass *pass;
    aom_portion pairs;
    atomic_size_t taken, finished; /* pairs */
    atomic_size_t busy;            /* workers; the last to leave sets `idle` */
    atomic_bool stop;
    aom_beacon idle;

    worker workers[]; /* the GPUs' come first */
};

static int name_gpu(const worker *self, int code, aom_error *error)
{
    return code != 0 ? aom_fail_within(error, code, "cuda:%d", self->device) : 0;
}

int aom_queue_create(aom_compute *compute, aom_queue **queue, aom_error *error)
{
    /* The thread that feeds a GPU spins, and so takes a core. */
    int gpus = aom_compute_gpus(compute), spare = aom_compute_threads(compute) - gpus;
    int threads = !aom_compute_has_cpu(compute) ? 0 : spare > 1 ? spare : 1;
    aom_queue *self = calloc(1, sizeof *self + (size_t)(gpus + threads) * sizeof(worker));
    *queue = NULL;
    if (!self)
        return aom_fail_memory(error);
    self->compute = compute;
    self->gpus = (size_t)gpus;
    self->threads = (size_t)threads;
    for (int i = 0; i < gpus + threads; i++)
        self->workers[i].queue = self;

    const void *ops = NULL;
    int code = gpus > 0 ? aom_compute_symbol(compute, AOM_LATTICE_SYMBOL, &ops, error) : 0;
    self->cuda = ops;
    for (int i = 0; code == 0 && i < gpus; i++) {
        worker *feeder = &self->workers[i];
        feeder->device = aom_compute_gpu(compute, i);
        code = name_gpu(feeder, self->cuda->open(feeder->device, &feeder->gpu, error), error);
    }
    if (code == 0)
        *queue = self;
    else
        aom_queue_destroy(self);
    return code;
}

void aom_queue_destroy(aom_queue *queue)
{
    for (size_t i = 0; queue && i < queue->gpus && queue->workers[i].gpu; i++)
        queue->cuda->close(queue->workers[i].gpu);
    free(queue);
}

int aom_queue_load(aom_queue *queue, const aom_integrand *integrand, double host_bytes,
                   aom_error *error)
{
    if (queue->threads > 0 && !integrand->point && !integrand->block)
        return aom_fail(error, ENOTSUP, "the integrand needs `point` or `block` to run on the CPU");
    if (queue->gpus > 0 && !integrand->launch)
        return aom_fail(error, ENOTSUP,
                        "the integrand needs `launch`, from aomatmul/lattice.cuh, to run on a GPU");
    if (queue->gpus > 0 && (integrand->data != NULL) != (integrand->data_size > 0))
        return aom_fail(error, EINVAL,
                        "for a GPU, the integrand needs both `data` and `data_size`, or neither");

    size_t strips = queue->threads * aom_strip_bytes(integrand->dimensions, AOM_RULE_LONGEST_STRIP);
    int code = aom_compute_require(queue->compute, host_bytes + (double)strips, 0, error);
    for (worker *feeder = queue->workers; code == 0 && feeder < queue->workers + queue->gpus;
         feeder++)
        code = name_gpu(feeder, queue->cuda->load(feeder->gpu, integrand, error), error);
    return code;
}

/* Up to `wanted` pairs, but near the end no more than leaves something for the worker's peers.
 * Returns how many, or 0 when it is time to leave. */
static size_t take(const worker *self, size_t wanted, size_t *first)
{
    aom_queue *queue = self->queue;
    size_t pairs = queue->pairs.end, least = self->gpu ? LEAST_GPU_PACKAGE : 1;
    size_t left = pairs - aom_min_size(atomic_load(&queue->taken), pairs);
    size_t count = aom_min_size(wanted, left / (self->gpu ? queue->gpus : queue->threads));
    count = count > least ? count : least;
    *first = atomic_fetch_add(&queue->taken, count);
    return *first < pairs && !atomic_load(&queue->stop) ? aom_min_size(count, pairs - *first) : 0;
}

static int take_packages(worker *self, aom_strip *strip)
{
    aom_queue *queue = self->queue;
    double target = (double)(self->gpu ? GPU_PACKAGE_TIME : CPU_PACKAGE_TIME);
    int code = 0;
    for (size_t first, count = 0; code == 0 && (count = take(self, count, &first)) > 0;) {
        int64_t began = aom_now();
        if (strip)
            aom_strip_sum(strip, queue->pass, first, count, &queue->stop);
        else
            code = queue->cuda->sum(self->gpu, queue->pass, first, count, &self->error);
        atomic_fetch_add(&queue->finished, count);
        count = (size_t)((double)count * fmin(target / (double)(aom_now() - began + 1), 4));
    }
    return code;
}

static int feed_gpu(worker *self)
{
    int code = self->queue->cuda->begin(self->gpu, self->queue->pass, &self->error);
    return name_gpu(self, code != 0 ? code : take_packages(self, NULL), &self->error);
}

static int work_on_cpu(worker *self)
{
    aom_strip *strip = aom_strip_create(self->queue->pass);
    int code = strip ? take_packages(self, strip) : aom_fail_memory(&self->error);
    free(strip);
    return code;
}

static void leave(aom_queue *queue, size_t workers)
{
    if (atomic_fetch_sub(&queue->busy, workers) == workers)
        aom_beacon_set(&queue->idle, 1);
}

static void *work(void *argument)
{
    worker *self = argument;
    self->code = self->gpu ? feed_gpu(self) : work_on_cpu(self);
    if (self->code != 0)
        atomic_store(&self->queue->stop, true);
    leave(self->queue, 1);
    return NULL;
}

/* A thread that cannot be started leaves its share to the others, if there are any. */
static int start_workers(aom_queue *queue, size_t *started, aom_error *error)
{
    size_t wanted =
        queue->gpus + aom_min_size(queue->threads, queue->pairs.end - queue->pairs.first);
    atomic_store(&queue->taken, queue->pairs.first);
    atomic_store(&queue->finished, 0);
    atomic_store(&queue->busy, wanted);
    atomic_store(&queue->stop, false);
    aom_beacon_set(&queue->idle, 0);
    for (*started = 0; *started < wanted; ++*started) {
        worker *next = &queue->workers[*started];
        int code = aom_thread_start(&next->thread, "aom-lattice", work, next, error);
        if (code != 0) {
            leave(queue, wanted - *started);
            return *started > 0 ? 0 : code;
        }
    }
    return 0;
}

static size_t evaluations_in(const aom_pass *pass, size_t pairs)
{
    return pairs * pass->rule.points / pass->rule.strips;
}

static int report(aom_queue *queue, const aom_effort *effort, size_t more, aom_error *error)
{
    return aom_compute_report(queue->compute, effort->stage, effort->done + more, effort->total,
                              error);
}

int aom_queue_run(aom_queue *queue, const aom_pass *pass, aom_portion pairs, aom_effort *effort,
                  aom_error *error)
{
    size_t started = 0, own = pairs.end - pairs.first;
    queue->pass = pass;
    queue->pairs = pairs;
    int code = report(queue, effort, 0, error);
    if (code == 0 && own > 0)
        code = start_workers(queue, &started, error);
    while (code == 0 && own > 0 &&
           !aom_beacon_wait(&queue->idle, 0, 0, aom_now() + REPORT_PERIOD)) {
        /* Other ranks are taken to have come as far. */
        size_t finished = atomic_load(&queue->finished) * aom_pass_pairs(pass) / own;
        code = report(queue, effort, evaluations_in(pass, finished), error);
    }

    atomic_store(&queue->stop, true);
    for (worker *next = queue->workers; next < queue->workers + started; next++) {
        pthread_join(next->thread, NULL);
        if (code == 0 && next->code != 0)
            code = aom_fail(error, next->code, "%s", next->error.message);
    }
    if (code != 0)
        return code;
    effort->done += evaluations_in(pass, aom_pass_pairs(pass));
    return effort->done == effort->total ? report(queue, effort, 0, error) : 0;
}

#include "bench/swapper.h"

#include "base/memory.h"
#include "base/thread.h"
#include "rig/hardware.h"

static int note_memory(const bench_swapper *self, bench_memory *memory, aom_error *error)
{
    memory->gpu_mb = rig_gpu_memory(self->options->devices[0]);
    return bench_host_memory(rig_daemon_pid(&self->contender->daemon, 0), &memory->host_mb, error);
}

static void *swap(void *argument)
{
    bench_swapper *self = argument;
    bench_swaps *swaps = &self->contender->swaps;
    sched_setaffinity(0, sizeof self->placement->spare, &self->placement->spare);
    /* Not at once, since the first loads fill pools and fault in code. */
    size_t total = self->options->swaps, early = aom_min_size(total, 2 + total / 10);
    int code = 0;
    while (code == 0 && swaps->count < total && !self->cancelled) {
        code = aom_control_load(self->control, self->contender->name, "matrix",
                                &self->matrix[(swaps->count + 1) % 2], AOM_ORIENTATION_AUTO, NULL,
                                &self->error);
        if (code == 0 && ++swaps->count == early)
            code = note_memory(self, &swaps->early, &self->error);
    }
    self->error.code = code != 0 ? code : note_memory(self, &swaps->last, &self->error);
    self->ended = true;
    return NULL;
}

int bench_swapper_prepare(bench_swapper *swapper, aom_error *error)
{
    /* The first call loads the driver, which would hold up the timed thread. */
    rig_gpu_memory(swapper->options->devices[0]);
    int code = 0;
    for (size_t i = 0; code == 0 && i < 2; i++)
        code = bench_workload_matrix(&swapper->workloads[i], &swapper->matrix[i], error);
    if (code == 0)
        code =
            aom_control_connect(swapper->contender->daemon.socket.text, &swapper->control, error);
    return code;
}

int bench_swapper_start(bench_swapper *swapper, aom_error *error)
{
    int code = aom_thread_start(&swapper->thread, "swapper", swap, swapper, error);
    swapper->started = code == 0;
    return code;
}

int bench_swapper_finish(bench_swapper *swapper, aom_error *error)
{
    swapper->cancelled = true;
    if (swapper->started)
        pthread_join(swapper->thread, NULL);
    aom_control_close(swapper->control);
    aom_array_free(&swapper->matrix[0]);
    aom_array_free(&swapper->matrix[1]);
    if (swapper->error.code == 0)
        return 0;
    return aom_fail(error, swapper->error.code, "after %zu swaps: %s",
                    swapper->contender->swaps.count, swapper->error.message);
}

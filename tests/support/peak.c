#include "support/peak.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/thread.h"
#include "recon/compute.h"
#include "rig/file.h"

static double resident(void)
{
    char *text = rig_read_text("/proc/self/statm"), *second = text ? strchr(text, ' ') : NULL;
    double pages = second ? strtod(second, NULL) : 0;
    free(text);
    return pages * (double)sysconf(_SC_PAGESIZE);
}

/* Less a constant. */
static double on_gpu(const peak *self)
{
    size_t left = 0;
    if (self->cuda && self->cuda->free_memory(self->card, &left, NULL) != 0)
        return NAN;
    return -(double)left;
}

static void *watch(void *argument)
{
    peak *self = argument;
    for (bool last = false; !last; usleep(1000)) {
        last = atomic_load(&self->stopping);
        self->host = fmax(self->host, resident() - self->host_before);
        self->gpu = fmax(self->gpu, on_gpu(self) - self->gpu_before);
    }
    return NULL;
}

int peak_start(peak *self, const aom_compute *compute, aom_error *error)
{
    *self = (peak){0};
    if (aom_compute_gpus(compute) > 0) {
        const void *table = NULL;
        int code = aom_compute_symbol(compute, AOM_GPUS_SYMBOL, &table, error);
        if (code != 0)
            return code;
        self->cuda = table;
        self->card = aom_compute_gpu(compute, 0);
    }
    /* What earlier work freed would otherwise be used again, unseen. */
    malloc_trim(0);
    self->host_before = resident();
    self->gpu_before = on_gpu(self);
    return aom_thread_start(&self->thread, "peak", watch, self, error);
}

void peak_stop(peak *self)
{
    atomic_store(&self->stopping, true);
    pthread_join(self->thread, NULL);
}

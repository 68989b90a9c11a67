#include "bench/echo.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/stream.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "multiplier/stages.h"
#include "rig/file.h"

/* The longest that a stop goes unnoticed. */
#define SLICE (200 * AOM_MS)

struct bench_echo {
    aom_stream *input, *output;
    int semaphore;
    bool spin, threaded;
    float *values; /* room for a frame or a command, whichever is longer */
    pthread_t thread;
    atomic_bool stopping;
};

static void *serve(void *argument)
{
    bench_echo *self = argument;
    size_t bytes = aom_stream_describe(self->input)->frame_pixels * sizeof(float);
    aom_trigger trigger = {self->input, 0, self->semaphore, 0};
    for (bool flowing = false; !self->stopping;) {
        aom_frame frame;
        flowing = aom_stream_wait(self->input, self->semaphore, trigger.count,
                                  flowing && self->spin ? AOM_SPIN_TIME : 0, SLICE, &frame) == 0;
        if (!flowing)
            continue;
        trigger.count = frame.count;
        trigger.start_ns = aom_now();
        memcpy(self->values, frame.pixels, bytes);
        if (aom_stream_intact(self->input, &frame))
            aom_stream_write(self->output, self->values, &trigger, NULL);
    }
    return NULL;
}

static int open_streams(bench_echo *self, const char *directory, const char *name, size_t rows,
                        aom_error *error)
{
    aom_stream_spec spec = {.type = AOM_FLOAT32, .shape = {2, {1, rows}}};
    int code = aom_stream_create(directory, aom_path_format("%s_dm", name).text, &spec,
                                 &self->output, error);
    if (code == 0)
        code =
            aom_stream_open(directory, aom_path_format("%s_wfs", name).text, &self->input, error);
    if (code != 0)
        return code;
    size_t columns = aom_stream_describe(self->input)->frame_pixels;
    self->values = aom_pages_alloc((rows > columns ? rows : columns) * sizeof(float));
    return self->values ? aom_stream_claim(self->input, -1, &self->semaphore, error)
                        : aom_fail_memory(error);
}

int bench_echo_start(const char *directory, const char *name, size_t rows,
                     const bench_placement *placement, bench_echo **echo, aom_error *error)
{
    bench_echo *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->spin = placement->wait == BENCH_WAIT_SPIN;
    int code = open_streams(self, directory, name, rows, error);
    if (code == 0)
        code = aom_thread_start(&self->thread, "echo", serve, self, error);
    self->threaded = code == 0;
    if (code == 0 && placement->pinned > 0)
        code = aom_thread_pin(self->thread, placement->cores[0], error);
    if (code == 0)
        *echo = self;
    else
        bench_echo_stop(self);
    return code;
}

void bench_echo_stop(bench_echo *echo)
{
    if (!echo)
        return;
    echo->stopping = true;
    if (echo->threaded)
        pthread_join(echo->thread, NULL);
    aom_stream_close(echo->input);
    aom_stream_close(echo->output);
    aom_pages_free(echo->values);
    free(echo);
}

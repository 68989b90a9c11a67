#include "bench/attach.h"

#include <stdlib.h>

#include <aomatmul/control.h>
#include <aomatmul/sync.h>

#include "base/clock.h"
#include "bench/fields.h"
#include "bench/report.h"
#include "kit/socket.h"
#include "rig/interrupt.h"
#include "stream/inspect.h"

/* Naps, because a spinning observer could take a core from the loop. */
#define NAP (20 * AOM_US)
#define DEFAULT_TIME (2 * AOM_SECOND)
#define LONGEST_SILENCE (10 * AOM_SECOND)

typedef struct watch {
    const aom_stream *sync;
    int64_t *samples;
    size_t answered, missed, unseen;
    uint64_t count;    /* the sync stream's, at the last row seen */
    aom_sync_row last; /* all zeros before the first */
    int64_t first_start;
} watch;

static int fetch_status(const bench_options *options, json_t **status, aom_error *error)
{
    aom_control *control = NULL;
    char *reply = NULL;
    int code = aom_control_connect(options->socket ? options->socket : kit_usual_socket(), &control,
                                   error);
    if (code == 0)
        code = aom_control_status(control, options->attach, &reply, error);
    aom_control_close(control);
    *status = code == 0 ? json_loads(reply, 0, NULL) : NULL;
    if (code == 0 && !bench_item(*status, "loops", 0))
        code = aom_fail(error, EPROTO, "the daemon's status is not understood: %s", reply);
    free(reply);
    return code;
}

static int open_sync(const json_t *status, const char *loop, aom_stream **sync, aom_error *error)
{
    int code = aom_stream_open_read_only(bench_text(status, "shm_dir"),
                                         aom_path_format("%s_sync", loop).text, sync, error);
    if (code != 0)
        return code;
    const aom_stream_info *info = aom_stream_describe(*sync);
    if (info->type != AOM_INT64 || info->frame_pixels * sizeof(int64_t) < sizeof(aom_sync_row))
        return aom_fail(error, EINVAL, "stream \"%s\" is no loop's sync stream", info->name);
    return 0;
}

/* False if no further frame has ended. */
static bool look(watch *self)
{
    aom_frame frame;
    if (!aom_stream_peek(self->sync, &frame) || frame.count == self->count)
        return false;
    aom_sync_row row = *(const aom_sync_row *)frame.pixels;
    if (!aom_stream_intact(self->sync, &frame))
        return false;

    int64_t ended = (int64_t)(frame.count - self->count);
    int64_t passed_over = row.input_count - self->last.input_count - ended;
    if (self->first_start == 0)
        self->first_start = row.time[0];
    else if (passed_over > 0)
        self->missed += (size_t)passed_over;
    self->unseen += (size_t)ended - 1;
    if (row.outcome == AOM_PUBLISHED || row.outcome == AOM_OPEN)
        self->samples[self->answered++] = row.time[AOM_SEMPTR_ENDED - 1] - row.time[0];
    else
        self->missed++;
    self->count = frame.count;
    self->last = row;
    return true;
}

/* An interrupt ends it early, and what was seen until then stands. */
static void observe(watch *self, size_t frames, int64_t duration)
{
    self->count = aom_stream_count(self->sync);
    int64_t heard = aom_now(), end = aom_later(heard, duration);
    while (self->answered + self->missed < frames && rig_interrupt_check(NULL) == 0) {
        int64_t now = aom_now();
        if (look(self))
            heard = now;
        if (now >= aom_earlier(end, heard + LONGEST_SILENCE))
            return;
        aom_sleep(NAP);
    }
}

static json_t *describe(const watch *self, json_t *loop)
{
    rig_sort_durations(self->samples, self->answered);
    double span = (double)(self->last.time[0] - self->first_start) / AOM_SECOND;
    double intervals = (double)(self->answered + self->missed + self->unseen - 1);
    bench_observation seen = {.status = loop,
                              .latencies = {self->samples, self->answered, self->missed},
                              .unseen = self->unseen,
                              .rate = span > 0 ? intervals / span : 0};
    return bench_report_observation(&seen);
}

static int watch_loop(const bench_options *options, const aom_stream *sync, json_t *loop,
                      json_t **report, aom_error *error)
{
    size_t frames = options->frames > 0 ? options->frames : (size_t)(DEFAULT_TIME / AOM_US);
    watch self = {.sync = sync, .samples = calloc(frames, sizeof(int64_t))};
    if (!self.samples)
        return aom_fail_memory(error);
    observe(&self, frames, options->frames > 0 ? AOM_NEVER : DEFAULT_TIME);
    int code = 0;
    if (self.answered == 0)
        code =
            aom_fail(error, ETIMEDOUT,
                     "loop \"%s\" measured no frame while it was watched; it was %s, and %s",
                     options->attach, bench_text(loop, "state"),
                     self.missed > 0 ? "rejects its frames" : "its camera seems to have stopped");
    else
        *report = describe(&self, loop);
    free(self.samples);
    return code == 0 && !*report ? aom_fail_memory(error) : code;
}

int bench_attach(const bench_options *options, json_t **report, aom_error *error)
{
    json_t *status = NULL;
    aom_stream *sync = NULL;
    int code = fetch_status(options, &status, error);
    if (code == 0)
        code = open_sync(status, options->attach, &sync, error);
    if (code == 0)
        code = watch_loop(options, sync, json_array_get(json_object_get(status, "loops"), 0),
                          report, error);
    aom_stream_close(sync);
    json_decref(status);
    return code;
}

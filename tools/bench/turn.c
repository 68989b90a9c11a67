#include "bench/turn.h"

#include "base/clock.h"
#include "base/memory.h"
#include "bench/modal.h"

#define WARM_UP_TIME (100 * AOM_MS)

enum {
    FEWEST_WARM_UP_FRAMES = 3,
    /* The first frame may have to load and launch a kernel. */
    WARM_UP_SECONDS_PER_FRAME = 30,
    MEDIAN_FRAMES = 101,
    MOST_SILENCES = 5,
};

static void digitise(bench_turn *turn)
{
    if (turn->contender->modal)
        bench_modal_digitise(turn->pixels, turn->workload->columns);
}

static int send_when_due(bench_turn *turn, aom_error *error)
{
    rig_camera *camera = &turn->contender->camera;
    int code = rig_camera_pause(camera, turn->due, error);
    if (code != 0)
        return code;
    rig_camera_send(camera, turn->pixels);
    /* If the bench itself was held up, catching up would send a burst that no camera sends. */
    if (camera->sent - turn->due > turn->period / 2)
        turn->due = camera->sent;
    turn->due += turn->period;
    return 0;
}

static void shelve_command(bench_turn *turn)
{
    float *free_buffer = turn->before;
    turn->before = turn->command;
    turn->command = free_buffer;
    turn->before_count = turn->contender->camera.newest;
}

/* ETIMEDOUT means that the daemon is well, and has not answered. */
static int receive(bench_turn *turn, int64_t patience, int64_t *latency, aom_error *error)
{
    rig_camera *camera = &turn->contender->camera;
    rig_answer answer;
    int code = rig_camera_await(camera, patience, turn->command, &answer, error);
    if (code == 0)
        *latency = answer.seen - camera->sent;
    else if (code == ETIMEDOUT && bench_contender_check(turn->contender, error) != 0)
        code = EIO;
    return code;
}

int bench_turn_warm_up(bench_turn *turn, aom_error *error)
{
    turn->quickest = AOM_NEVER;
    int64_t end = AOM_NEVER, latest[MEDIAN_FRAMES];
    size_t sent = 0;
    for (; sent < FEWEST_WARM_UP_FRAMES || aom_now() < end; sent++) {
        bench_workload_warm_up_frame(turn->workload, turn->contender->camera.count, turn->pixels);
        digitise(turn);
        int code = send_when_due(turn, error);
        if (code != 0)
            return code;
        int64_t latency = 0;
        code = ETIMEDOUT;
        for (int waited = 0; code == ETIMEDOUT && waited < WARM_UP_SECONDS_PER_FRAME; waited++)
            code = receive(turn, AOM_SECOND, &latency, error);
        if (code != 0)
            return code;
        shelve_command(turn);
        turn->quickest = aom_earlier(turn->quickest, latency);
        latest[sent % MEDIAN_FRAMES] = latency;
        end = aom_earlier(end, aom_now() + WARM_UP_TIME);
    }
    size_t kept = aom_min_size(sent, MEDIAN_FRAMES);
    rig_sort_durations(latest, kept);
    turn->median = latest[kept / 2];
    return 0;
}

typedef struct play {
    bench_turn *turn;
    const bench_script *script;
    uint64_t first, answered; /* cnt0 of frame 0, and of the newest frame with an answer */
    int64_t patience;
    int64_t waiting_since; /* for any answer; AOM_NEVER if none is owed */
    int silences;
} play;

static int take_answer(play *self, const rig_answer *found, aom_error *error)
{
    bench_turn *turn = self->turn;
    const rig_camera *camera = &turn->contender->camera;
    int code = 0;
    if (found->count > self->answered && camera->count - found->count < BENCH_REMEMBERED_FRAMES) {
        int64_t latency = found->seen - turn->published[found->count % BENCH_REMEMBERED_FRAMES];
        bench_answer answer = {
            .frame = found->count - self->first,
            .count = found->count,
            .latency = latency,
            .late = turn->period > 0 && latency > turn->period,
            .command = turn->command,
            .before = camera->newest == turn->before_count + 1 ? turn->before : NULL,
        };
        self->answered = found->count;
        code = self->script->take(self->script->context, &answer, error);
    }
    self->waiting_since = self->answered == camera->count ? AOM_NEVER : found->seen;
    self->silences = 0;
    shelve_command(turn);
    return code;
}

static int mind_silence(play *self, aom_error *error)
{
    if (aom_now() < aom_later(self->waiting_since, self->patience))
        return 0;
    int code = bench_contender_check(self->turn->contender, error);
    self->waiting_since = aom_now();
    if (code == 0 && ++self->silences == MOST_SILENCES)
        code = aom_fail(error, ETIMEDOUT, "loop \"%s\" has answered no frame for %.0f seconds",
                        self->turn->contender->name,
                        (double)(MOST_SILENCES * self->patience) / AOM_SECOND);
    return code;
}

/* Takes answers until the last frame has had its own, or the time has come. */
static int collect(play *self, int64_t until, aom_error *error)
{
    rig_camera *camera = &self->turn->contender->camera;
    int code = 0;
    while (code == 0 && self->answered != camera->count) {
        rig_answer found;
        code = rig_camera_next(camera, until - aom_now(), self->turn->command, &found, error);
        if (code == ETIMEDOUT)
            return mind_silence(self, error);
        if (code == 0)
            code = take_answer(self, &found, error);
    }
    return code;
}

int bench_turn_play(bench_turn *turn, const bench_script *script, aom_error *error)
{
    const rig_camera *camera = &turn->contender->camera;
    play self = {.turn = turn,
                 .script = script,
                 .first = camera->count + 1,
                 .answered = camera->count,
                 .patience = AOM_SECOND + 10 * turn->quickest,
                 .waiting_since = AOM_NEVER};
    int code = 0;
    for (size_t frame = 0; code == 0; frame++) {
        int64_t start = aom_now();
        if (!script->draw(script->context, frame, turn->pixels))
            return collect(&self, aom_now() + self.patience, error);
        digitise(turn);
        /* An answer that came while a frame was drawn would be seen late, so the next is drawn
         * after the answer or else at the last moment. */
        int64_t lead = aom_earlier(2 * (aom_now() - start), turn->period / 4);
        code = collect(&self, turn->due, error);
        if (code == 0)
            code = send_when_due(turn, error);
        if (code != 0)
            break;
        turn->published[camera->count % BENCH_REMEMBERED_FRAMES] = camera->sent;
        self.waiting_since = aom_earlier(self.waiting_since, camera->sent);
        code = collect(&self, turn->period > 0 ? turn->due - lead : camera->sent + self.patience,
                       error);
    }
    return code;
}

#include "bench/turn.h"

#include "base/clock.h"

#define WARM_UP_TIME (100 * AOM_MS)

enum {
    FEWEST_WARM_UP_FRAMES = 3,
    /* The first frame may have to load and launch a kernel. */
    WARM_UP_SECONDS_PER_FRAME = 30,
    MOST_MISSED_IN_A_ROW = 5,
};

static int send_when_due(bench_turn *turn, aom_error *error)
{
    rig_camera *camera = &turn->contender->camera;
    /* After a late answer the schedule starts again; catching up would send a burst. */
    int64_t now = aom_now();
    if (turn->due < now)
        turn->due = now;
    int code = rig_camera_pause(camera, turn->due, error);
    if (code == 0)
        rig_camera_send(camera, turn->pixels);
    turn->due += turn->period;
    return code;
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
    int64_t end = AOM_NEVER;
    for (int sent = 0; sent < FEWEST_WARM_UP_FRAMES || aom_now() < end; sent++) {
        bench_workload_warm_up_frame(turn->workload, turn->contender->camera.count, turn->pixels);
        int code = send_when_due(turn, error);
        if (code != 0)
            return code;
        int64_t latency = 0;
        code = ETIMEDOUT;
        for (int waited = 0; code == ETIMEDOUT && waited < WARM_UP_SECONDS_PER_FRAME; waited++)
            code = receive(turn, AOM_SECOND, &latency, error);
        if (code != 0)
            return code;
        turn->quickest = aom_earlier(turn->quickest, latency);
        end = aom_earlier(end, aom_now() + WARM_UP_TIME);
    }
    return 0;
}

int bench_turn_exchange(bench_turn *turn, int64_t *latency, aom_error *error)
{
    *latency = -1;
    int code = send_when_due(turn, error);
    if (code == 0)
        code = receive(turn, AOM_SECOND + 10 * turn->quickest, latency, error);
    turn->unanswered = code == ETIMEDOUT ? turn->unanswered + 1 : 0;
    if (turn->unanswered >= MOST_MISSED_IN_A_ROW)
        return aom_fail_within(error, code, "%d frames in a row went unanswered", turn->unanswered);
    return code == ETIMEDOUT ? 0 : code;
}

int bench_turn_time(bench_turn *turn, size_t total, aom_error *error)
{
    bench_tally *tally = &turn->contender->tally;
    const rig_camera *camera = &turn->contender->camera;
    int64_t start = camera->sent;
    for (; tally->sent < total; tally->sent++) {
        bench_workload_frame(turn->workload, tally->sent, turn->pixels);
        int64_t latency = 0;
        int code = bench_turn_exchange(turn, &latency, error);
        if (code != 0)
            return code;
        if (latency < 0)
            continue;
        tally->late += turn->period > 0 && latency > turn->period;
        bench_tally_add(tally, turn->workload, tally->sent, latency, turn->command);
    }
    tally->elapsed += camera->sent - start;
    return 0;
}

#include "bench/rounds.h"

#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "bench/timing.h"

/* Twice what an idle daemon's resident kernel takes to leave; its threads stop spinning sooner. */
#define PAUSE (200 * AOM_MS)
#define DEFAULT_TIME (2 * AOM_SECOND)
/* A rate that the bench chooses leaves each frame so many times the median answer. */
#define HEADROOM 1.5

enum {
    FEWEST_DEFAULT_FRAMES = 20,
    FRAMES_FOR_EACH_ROUND = 500,
    MOST_ROUNDS_FOR_EACH = 4,
};

/* `turn` comes as a blank one, with no contender. */
static int begin_turn(bench_contest *contest, size_t index, bench_turn *turn, aom_error *error)
{
    turn->contender = &contest->contenders[index];
    int64_t pause = contest->count > 1 ? PAUSE : 0;
    int code = rig_camera_pause(&turn->contender->camera, aom_now() + pause, error);
    return code != 0 ? code : bench_turn_warm_up(turn, error);
}

static int64_t period_of(double rate)
{
    return rate > 0 ? (int64_t)(AOM_SECOND / rate) : 0;
}

static double choose_rate(int64_t answer_time)
{
    static const double rates[] = {1000, 500, 200, 100, 50, 20, 10, 5, 2};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        if ((double)period_of(rates[i]) >= HEADROOM * (double)answer_time)
            return rates[i];
    return 1;
}

/* The rate and the number of frames, where they were not given, suit the slowest contender. */
static int settle_pace(bench_contest *contest, bench_turn *blank, aom_error *error)
{
    if (contest->options.rate_given && contest->workload.frames > 0)
        return 0;
    int64_t slowest = AOM_US;
    for (size_t i = 0; i < contest->count; i++) {
        bench_turn turn = *blank;
        int code = begin_turn(contest, i, &turn, error);
        if (code != 0)
            return code;
        slowest = turn.median > slowest ? turn.median : slowest;
    }
    if (!contest->options.rate_given)
        contest->rate = choose_rate(slowest);
    blank->period = period_of(contest->rate);
    size_t frames = (size_t)(DEFAULT_TIME / (blank->period > 0 ? blank->period : slowest));
    if (contest->workload.frames == 0)
        contest->workload.frames = frames > FEWEST_DEFAULT_FRAMES ? frames : FEWEST_DEFAULT_FRAMES;
    return 0;
}

/* A multiple of the number of contenders, so that each goes first equally often. */
static size_t choose_rounds(size_t frames, size_t contenders)
{
    if (contenders <= 1)
        return 1;
    size_t each =
        aom_min_size(1 + frames / (FRAMES_FOR_EACH_ROUND * contenders), MOST_ROUNDS_FOR_EACH);
    return aom_min_size(each * contenders, frames);
}

static int play(bench_contest *contest, bench_turn *blank, aom_error *error)
{
    int code = settle_pace(contest, blank, error);
    size_t frames = contest->workload.frames, count = contest->count;
    for (size_t i = 0; code == 0 && i < count; i++)
        code = bench_tally_create(&contest->contenders[i].tally, &contest->workload, error);
    contest->rounds = choose_rounds(frames, count);
    for (size_t round = 0; round < contest->rounds; round++) {
        for (size_t i = 0; code == 0 && i < count; i++) {
            bench_turn turn = *blank;
            code = begin_turn(contest, (round + i) % count, &turn, error);
            if (code == 0)
                code = bench_time_turn(&turn, frames * (round + 1) / contest->rounds, error);
        }
    }
    return code;
}

/* After the rounds, so that the two kinds of figure can be compared. */
static int swap(bench_contest *contest, const bench_turn *blank, const char *directory,
                aom_error *error)
{
    int code = 0;
    for (size_t i = 0; code == 0 && contest->options.swaps > 0 && i < contest->count; i++) {
        if (contest->contenders[i].echoes)
            continue;
        bench_turn turn = *blank;
        code = begin_turn(contest, i, &turn, error);
        if (code == 0)
            code =
                bench_swaps_play(&turn, &contest->options, &contest->placement, directory, error);
    }
    return code;
}

static int play_with_buffers(bench_contest *contest, const char *directory, aom_error *error)
{
    bench_turn blank = {.workload = &contest->workload,
                        .period = period_of(contest->rate),
                        .pixels = calloc(contest->workload.columns, sizeof(float)),
                        .command = calloc(contest->workload.rows, sizeof(float)),
                        .before = calloc(contest->workload.rows, sizeof(float)),
                        .published = aom_pages_alloc(BENCH_REMEMBERED_FRAMES * sizeof(int64_t))};
    int code = blank.pixels && blank.command && blank.before && blank.published
                   ? play(contest, &blank, error)
                   : aom_fail_memory(error);
    if (code == 0)
        code = swap(contest, &blank, directory, error);
    free(blank.pixels);
    free(blank.command);
    free(blank.before);
    aom_pages_free(blank.published);
    return code;
}

int bench_rounds_play(bench_contest *contest, const char *directory, aom_error *error)
{
    const bench_placement *placement = &contest->placement;
    if (!placement->bench_pinned)
        return play_with_buffers(contest, directory, error);
    cpu_set_t before;
    if (sched_getaffinity(0, sizeof before, &before) != 0)
        return aom_fail_system(error, errno, "cannot tell which cores this process may use");
    int code = aom_thread_pin(pthread_self(), placement->cores[contest->options.partitions], error);
    if (code == 0)
        code = play_with_buffers(contest, directory, error);
    sched_setaffinity(0, sizeof before, &before);
    return code;
}

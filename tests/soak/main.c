/* The soak's plan: rounds, in each of which every kind of event happens, in a random order. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "soak/census.h"
#include "soak/events.h"
#include "support/stored.h"

#define USAGE "usage: soak [--frames N] [--seed N] [--plant FAULT]\n"

enum {
    FRAMES_PER_ROUND = 40000,
    FEWEST_ROUNDS = 5,
    MOST_PER_ROUND = 64,
    ANY = 1 << PLAIN | 1 << FILTERED | 1 << SPLIT,
    UNFILTERED = ANY & ~(1 << FILTERED),
};

static const track_kind track_kinds[TRACKS] = {
    [PLAIN] = {.name = "plain"},
    [FILTERED] = {.name = "filtered", .filtered = true, .ramps = true},
    [SPLIT] = {.name = "split", .split = true, .ramps = true},
};

static const struct {
    const char *name;
    event *happen;
    unsigned per_round, tracks;
} kinds[] = {
    {"matrix loaded", swap_matrix, 6, ANY},
    {"reference loaded", swap_reference, 3, ANY & ~(1 << SPLIT)},
    {"gain set", swap_gain, 4, ANY},
    {"rollback", roll_back, 4, ANY},
    {"reload refused, then taken", reload, 1, ANY},
    {"followed stream written", follow_stream, 2, 1 << SPLIT},
    {"followed stream spoilt", spoil_followed_stream, 1, 1 << SPLIT},
    {"input removed, resized, cut...", harm_input, 2, ANY},
    {"output removed, resized, cut...", harm_output, 2, ANY},
    {"counter restarted", restart_counter, 1, ANY},
    {"write flag left up", leave_flag_up, 1, ANY},
    {"daemon suspended", fall_behind, 1, ANY},
    {"NaN, infinity or overflow", send_bad_frames, 3, ANY},
    {"trip on rejected frames", trip_on_rejections, 1, ANY},
    {"trip on the stroke", trip_on_stroke, 1, UNFILTERED},
    {"foreign write", write_as_another, 1, ANY},
    {"opened and zeroed", zero_mirror, 1, ANY},
    {"refused changes", ask_the_impossible, 1, ANY},
    {"bad and silent clients", misbehave, 1, ANY},
    {"load from a vanishing client", swap_and_vanish, 1, ANY},
    {"recording", record, 1, UNFILTERED},
    {"recording abandoned", abandon_recording, 1, ANY},
    {"kill -9 during a load", kill_daemon, 1, ANY},
};

typedef struct run {
    soak soak;
    uint64_t frames, seed; /* as asked for */
    /* The daemon is killed only in the first rounds. The last one warms up in as many again. */
    uint64_t rounds, deadly_rounds;
    uint64_t happened[COUNT(kinds)];
    const char *doing;
} run;

static size_t shuffle(run *self, uint64_t round, size_t *order)
{
    size_t count = 0;
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        if (kinds[kind].happen == kill_daemon && round >= self->deadly_rounds)
            continue;
        for (unsigned i = 0; i < kinds[kind].per_round; i++) {
            assert_true(count < MOST_PER_ROUND);
            order[count] = kind;
            size_t other = soak_draw(&self->soak, (uint32_t)count + 1);
            order[count++] = order[other];
            order[other] = kind;
        }
    }
    return count;
}

static void play_round(run *self, uint64_t round)
{
    soak *it = &self->soak;
    size_t order[MOST_PER_ROUND], count = shuffle(self, round, order);
    for (size_t i = 0; i < count; i++) {
        uint32_t on = soak_draw(it, TRACKS);
        while (!(kinds[order[i]].tracks >> on & 1))
            on = soak_draw(it, TRACKS);
        self->doing = kinds[order[i]].name;
        kinds[order[i]].happen(it, &it->track[on]);
        self->happened[order[i]]++;
        uint64_t due = self->frames * (round * count + i + 1) / (self->rounds * count);
        do
            soak_flow(it, 4);
        while (soak_frames(it) < due);
    }
}

/* So that the state folder is as full as it gets, even after a rollback. */
static void load_everything(soak *it)
{
    for (track *on = it->track; on < it->track + TRACKS; on++) {
        swap_matrix(it, on);
        if (!on->kind.split)
            swap_reference(it, on);
        swap_gain(it, on);
    }
}

/* So that no loop keeps a second matrix for a rollback. */
static void prepare_for_census(soak *it)
{
    for (track *on = it->track; on < it->track + TRACKS; on++)
        swap_gain(it, on);
}

/* The daemon must have sent no command but those that were checked. */
static void check_accounts(soak *it)
{
    for (track *on = it->track; on < it->track + TRACKS; on++) {
        assert_status(it->scene, on->loop, "state", "closed");
        assert_int_equal(scene_number(it->scene, on->loop, "published"),
                         on->commands - on->commands_at_launch);
        track_check_held(on);
    }
}

static void print_table(const run *self, int64_t took, uint64_t frames_when_warm)
{
    const soak *it = &self->soak;
    printf("\nseed %" PRIu64 ": %" PRIu64 " frames in %.0f s, the last %" PRIu64
           " through one warm daemon\n\n%-32s %10s %10s %12s\n",
           self->seed, soak_frames(it), (double)took / AOM_SECOND,
           soak_frames(it) - frames_when_warm, "loop", "frames", "commands", "worst error");
    for (const track *on = it->track; on < it->track + TRACKS; on++)
        printf("%-32s %10" PRIu64 " %10" PRIu64 " %12.1e\n", on->kind.name, on->frames,
               on->commands, on->worst);
    printf("\n%-32s %10s\n", "event", "times");
    for (size_t i = 0; i < COUNT(kinds); i++)
        printf("%-32s %10" PRIu64 "\n", kinds[i].name, self->happened[i]);
}

static void the_daemon_lasts(void **state)
{
    scene *stage = *state;
    run *self = (run *)stage->parameter;
    soak *it = &self->soak;
    int64_t began = aom_now();
    it->scene = stage;
    stored_enable(stage);
    for (size_t i = 0; i < TRACKS; i++)
        track_add(&it->track[i], stage, track_kinds[i], &it->seed);
    soak_launch(it);
    load_everything(it);

    uint64_t round = 0;
    while (round < 2 * self->deadly_rounds + 1)
        play_round(self, round++);
    prepare_for_census(it);
    census first = census_take(it), last = first;
    uint64_t frames_when_warm = soak_frames(it);
    while (round < self->rounds) {
        play_round(self, round++);
        self->doing = "a census";
        check_accounts(it);
        prepare_for_census(it);
        last = census_check(it, &first);
    }
    self->doing = NULL;
    print_table(self, aom_now() - began, frames_when_warm);
    census_print(&first, &last);
    close(it->line);
}

/* The log goes with the scratch files. */
static int conclude(void **state)
{
    scene *stage = *state;
    run *self = (run *)stage->parameter;
    char *log = self->doing ? rig_daemon_log(&stage->daemon) : NULL;
    if (log) {
        size_t length = strlen(log);
        fprintf(stderr,
                "seed %" PRIu64 " failed after %" PRIu64 " frames, at or after: %s\n"
                "the daemon's log ends:\n%s\n",
                self->seed, soak_frames(&self->soak), self->doing,
                log + (length > 4000 ? length - 4000 : 0));
    }
    free(log);
    for (size_t i = 0; i < TRACKS; i++)
        if (self->soak.track[i].twin)
            twin_free(self->soak.track[i].twin);
    return scene_teardown(state);
}

static bool read_count(const char *text, uint64_t *count)
{
    char *end = NULL;
    *count = strtoull(text, &end, 10);
    return end != text && *end == '\0' && *count <= UINT32_MAX;
}

static bool read_options(int argc, char **argv, run *self)
{
    static const struct option options[] = {{"frames", required_argument, NULL, 'f'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"plant", required_argument, NULL, 'p'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'p')
            self->soak.plant = optarg;
        else if (option == '?' || !read_count(optarg, option == 'f' ? &self->frames : &self->seed))
            return false;
    }
    return optind == argc;
}

int main(int argc, char **argv)
{
    run self = {.frames = 10000000, .seed = 1, .doing = "the start"};
    if (!read_options(argc, argv, &self)) {
        fputs(USAGE, stderr);
        return 2;
    }
    /* The daemon inherits this. Its memory would otherwise move in steps of 2 MiB on some hosts. */
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    self.soak.seed = self.seed;
    self.rounds = self.frames / FRAMES_PER_ROUND;
    if (self.rounds < FEWEST_ROUNDS)
        self.rounds = FEWEST_ROUNDS;
    self.deadly_rounds = 1 + self.rounds / 25;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(the_daemon_lasts, scene_setup, conclude, &self),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

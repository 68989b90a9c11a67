/* Ranks that do not match the configuration, or each other. */
#include <string.h>

#include "engine/ranks.h"
#include "support/ranked.h"
#include "support/scene.h"

#define IMPOSTOR "--impostor"

static said run_on(int ranks, int status, const char *const *argv)
{
    aom_error error;
    rig_command command;
    assert_ok(rig_ranks_command((rig_ranks){.count = ranks}, argv, &command, &error));
    return run_expecting(status, command.argv);
}

/* `option` may be NULL. */
static said run_daemon(scene *self, const char *keys, int ranks, const char *option, int status)
{
    client *ho = self->count > 0 ? self->clients : scene_add(self, "ho", 5, 12);
    ho->keys[0] = '\0';
    client_keys(ho, "%s", keys);
    scene_configure(self);
    return run_on(ranks, status, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, option));
}

static void wrong_keys_are_named_with_their_line(void **state)
{
    static const struct {
        const char *keys, *cause;
    } cases[] = {
        {"devices = [\"cpu\", \"rank2:cpu\", \"rank1:cpu\"];",
         "start the daemon with `mpirun -n 3"},
        {"devices = [\"cpu\", \"rank2:cpu\"];", "no loop has a device on rank 1"},
        {"devices = [\"rank1\"];", "write \"rank1:cpu\" or \"rank1:cuda:0\""},
        {"devices = [\"rank1:cpu\"]; engine = \"cublas\";", "runs on a GPU, not on \"rank1:cpu\""},
        {"devices = [\"cpu\", \"rank1:cpu\"]; rank_cores = [1, 2];", "another rank: 1, not 2"},
        {"devices = [\"rank1:cpu\", \"rank1:cpu\"]; rank_cores = [1, 1];",
         "core 1 of rank 1 is given to more"},
        {"rank_deadline = 0;", "rank_deadline"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        said words = run_daemon(*state, cases[i].keys, 0, NULL, 1);
        assert_contains(words.err, "daemon.conf:2: ");
        assert_contains(words.err, cases[i].cause);
    }
}

static void a_wrong_count_says_which_is_right(void **state)
{
    ranked_require();
    assert_contains(run_daemon(*state, "devices = [\"rank1:cpu\", \"rank2:cpu\"];", 2, NULL, 1).err,
                    "names rank 2, but mpirun has started 2 ranks; give it -n 3");
    assert_contains(run_daemon(*state, "devices = [\"rank1:cpu\"];", 3, NULL, 1).err,
                    "started 3 ranks, and no loop has a device on rank 2; give it -n 2");
    assert_contains(run_daemon(*state, "", 2, NULL, 1).err, "give it -n 1");
}

static void a_check_says_what_it_could_not_verify(void **state)
{
    said words = run_daemon(*state, "devices = [\"cpu\", \"rank1:cuda:63\"];", 0, "--check", 0);
    assert_contains(words.err, "check under `mpirun -n 2`");
}

static void under_mpirun_a_check_tries_the_workers_devices(void **state)
{
    ranked_require();
    said words = run_daemon(*state, "devices = [\"cpu\", \"rank1:cpu\"];", 2, "--check", 0);
    assert_contains(words.out, "no fault found");
    assert_null(strstr(strstr(words.out, "no fault found") + 1, "no fault found"));
    const char *const options[] = {"--check", NULL};
    for (size_t i = 0; i < COUNT(options); i++)
        assert_contains(run_daemon(*state, "devices = [\"rank1:cuda:63\"];", 2, options[i], 1).err,
                        "daemon.conf:2: loop \"ho\": rank 1: cuda:63: ");
}

static void a_daemon_behind_a_wrapper_says_how_to_make_it_a_rank(void **state)
{
    scene *self = *state;
    aom_error error;
    aom_path_text daemon;
    ranked_require();
    client_keys(scene_add(self, "ho", 5, 12), "devices = [\"rank1:cpu\"];");
    scene_configure(self);
    assert_ok(rig_program_find("aomatmuld", &daemon, &error));
#define WRAPPED "timeout", "600", daemon.text, "-c", self->daemon.config.text
    assert_contains(run_on(2, 1, RIG_ARGV("/usr/bin/env", WRAPPED)).err, "set AOMATMUL_MPI=1");
    said words = run_on(2, 0, RIG_ARGV("/usr/bin/env", "AOMATMUL_MPI=1", WRAPPED, "--check"));
    assert_null(strstr(words.err, "could not verify"));
}

static void another_build_is_refused(void **state)
{
    ranked_require();
    test_path self;
    assert_non_null(realpath("/proc/self/exe", self.text));
    scene_configure(*state);
    said words = run_on(1, 1,
                        RIG_ARGV("aomatmuld", "-c", ((scene *)*state)->daemon.config.text, ":",
                                 "-n", "1", self.text, IMPOSTOR));
    assert_contains(words.err, "is aomatmuld of old");
    assert_contains(words.err, "run one build on every host");
}

static int be_impostor(void)
{
    aom_ranks *ranks = NULL;
    aom_ranks_enter("aomatmuld of old", &ranks, NULL);
    aom_ranks_leave(ranks);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], IMPOSTOR) == 0)
        return be_impostor();
    const struct CMUnitTest tests[] = {
        scene_test(wrong_keys_are_named_with_their_line),
        scene_test(a_wrong_count_says_which_is_right),
        scene_test(a_check_says_what_it_could_not_verify),
        scene_test(under_mpirun_a_check_tries_the_workers_devices),
        scene_test(a_daemon_behind_a_wrapper_says_how_to_make_it_a_rank),
        scene_test(another_build_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/ranked.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/ranks.h"

#define PATIENCE (300 * AOM_SECOND)
#define PASSED "all ranks have passed"

typedef struct way {
    rig_ranks ranks;
    const char *first, *others; /* the devices of rank 0, and of the rest */
} way;

static aom_party *party;
static way current;

void ranked_require(void)
{
    aom_error why;
    if (!rig_has_mpi(&why))
        skip_because(why.message);
}

aom_party *ranked_party(void)
{
    return party;
}

int ranked_rank(void)
{
    return aom_party_rank(party);
}

bool ranked_is_last(void)
{
    return ranked_rank() == aom_party_count(party) - 1;
}

const char *ranked_devices(void)
{
    return ranked_rank() == 0 ? current.first : current.others;
}

aom_compute *ranked_open(aom_compute_options options)
{
    options.devices = options.devices ? options.devices : ranked_devices();
    aom_compute *compute = computing_open_with(&options);
    aom_compute_attach(compute, party);
    return compute;
}

void check_last_blamed(int found, int code, const aom_error *error, const char *part, int line)
{
    aom_path_text rank = aom_path_format("rank %d on ", aom_party_count(party) - 1);
    if (found != code || !strstr(error->message, rank.text) || !strstr(error->message, part))
        fail_because("line %d: rank %d has code %d, not %d with \"%s\": %s", line, ranked_rank(),
                     found, code, part, found != 0 ? error->message : "");
}

bool ranked_cancel_last(void *context, const char *stage, aom_progress progress)
{
    (void)stage, (void)progress;
    int *left = context;
    return !ranked_is_last() || (*left)-- > 0;
}

static int be_rank(const struct CMUnitTest *tests, size_t count)
{
    /* The others would wait for a rank that had gone on to its next test. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setvbuf(stdout, NULL, _IONBF, 0);
    aom_ranks_tune_process();
    aom_error error;
    if (aom_party_join("tests", &party, &error) != 0) {
        puts(error.message);
        return 1;
    }
    int failures = _cmocka_run_group_tests("ranks", tests, count, NULL, NULL);
    if (aom_party_compare(party, "failures", &failures, sizeof failures, NULL) == 0 &&
        failures == 0)
        puts(PASSED);
    aom_party_leave(party);
    return failures != 0;
}

static void test_on_ranks(void **state)
{
    const way *chosen = *state;
    ranked_require();
    aom_compute_destroy(computing_open(chosen->others));
    char self[PATH_MAX] = "";
    assert_true(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    aom_error error;
    rig_command command;
    rig_output output;
    assert_ok(rig_ranks_command(chosen->ranks, RIG_ARGV(self, chosen->first, chosen->others),
                                &command, &error));
    assert_ok(rig_run(command.argv, PATIENCE, &output, &error));
    bool passed = output.status == 0 && strstr(output.out, PASSED);
    /* The lines that count tests must not be taken for this program's own. */
    for (char *at = output.out; !passed && (at = strchr(at, '['));)
        *at = '(';
    if (!passed)
        printf("%s%s\n", output.out, output.err);
    rig_output_free(&output);
    assert_true(passed);
}

int ranked_run(char **argv, const struct CMUnitTest *tests, size_t count)
{
    if (argv[1] && argv[2] && aom_party_is_launched()) {
        current = (way){.first = argv[1], .others = argv[2]};
        return be_rank(tests, count);
    }
    const struct CMUnitTest ways[] = {
        {"2 ranks, shared memory", test_on_ranks,
         .initial_state = &(way){{2, false}, "cpu", "cpu"}},
        {"3 ranks, shared memory", test_on_ranks,
         .initial_state = &(way){{3, false}, "cpu", "cpu"}},
        {"2 ranks, TCP", test_on_ranks, .initial_state = &(way){{2, true}, "cpu", "cpu"}},
        {"3 ranks, TCP", test_on_ranks, .initial_state = &(way){{3, true}, "cpu", "cpu"}},
        {"3 ranks on a GPU", test_on_ranks,
         .initial_state = &(way){{3, false}, "cuda:0", "cuda:0"}},
        {"a CPU and a GPU", test_on_ranks, .initial_state = &(way){{2, true}, "cpu", "cuda:0"}},
    };
    return cmocka_run_group_tests(ways, NULL, NULL);
}

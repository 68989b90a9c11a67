/* A short run of tests/soak, and runs that it must fail. */
#include <string.h>

#include "mock/spy.h"
#include "support/mock.h"
#include "support/scene.h"

#if defined(__SANITIZE_THREAD__)
#define SEES_RACES 1
#elif defined(__has_feature)
#define SEES_RACES __has_feature(thread_sanitizer)
#else
#define SEES_RACES 0
#endif

/* All of its output must hold `parts`, which end with NULL. */
static void soak(int status, const char *plant, const char *const *parts)
{
    aom_error error;
    rig_output output;
    test_path program = mock_path("../soak/soak");
    const char *const argv[] = {program.text, "--frames", "30000", plant ? "--plant" : NULL,
                                plant,        NULL};
    assert_ok(rig_run(argv, 5 * PATIENCE, &output, &error));
    if (output.status != status)
        fail_because("the soak exited with %d, not %d:\n%s%s", output.status, status, output.out,
                     output.err);
    for (; *parts; parts++)
        assert_contains(strstr(output.out, *parts) ? output.out : output.err, *parts);
    rig_output_free(&output);
}

static void the_daemon_lasts(void **state)
{
    (void)state;
    soak(0, NULL, RIG_ARGV("through one warm daemon"));
}

#if SEES_RACES
/* Its report goes to the daemon's log, where tests/run does not look. */
static void a_race_in_the_daemon_is_found(void **state)
{
    (void)state;
    setenv("TSAN_OPTIONS", "halt_on_error=1", 1);
    soak(1, "race", RIG_ARGV("exited with status 66"));
}
#else
static void one_wrong_number_is_found(void **state)
{
    (void)state;
    soak(1, "number", RIG_ARGV("WRONG NUMBER: loop \"plain\""));
}

static void leaks_are_found(void **state)
{
    (void)state;
    soak(1, "leaks",
         RIG_ARGV("LEAK: mappings of files", "LEAK: descriptors", "LEAK: threads:",
                  SPY_SANITIZED ? NULL : "LEAK: private memory", "LEAK: allocated bytes"));
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_daemon_lasts),
#if SEES_RACES
        cmocka_unit_test(a_race_in_the_daemon_is_found),
#else
        cmocka_unit_test(one_wrong_number_is_found),
        cmocka_unit_test(leaks_are_found),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

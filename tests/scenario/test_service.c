/* The systemd units, as `make install` leaves them under the build's `staged`. */
#include "support/testing.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const units[] = {"aomatmul.service", "aomatmul@.service"};

static test_path installed(const char *name)
{
    test_path self, prefix;
    assert_non_null(realpath("/proc/self/exe", self.text));
    if (!realpath(path_in(dirname(self.text), "../../staged").text, prefix.text))
        skip_because("no installation is staged beside this build");
    return path_in(prefix.text, name);
}

static test_path unit_path(const char *name)
{
    return path_in(installed("lib/systemd/system").text, name);
}

/* The caller frees what it printed. Most mistakes show only there, not in the exit status. */
static char *verify(const char *scratch, const char *unit, int *status)
{
    test_path log = path_in(scratch, "verify.log");
    char *arguments[] = {"systemd-analyze", "verify", (char *)unit, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.text,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int code = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (code == ENOENT)
        skip_because("systemd-analyze is not installed");
    assert_int_equal(code, 0);
    assert_int_equal(waitpid(child, status, 0), child);
    return read_file(log.text, NULL);
}

/* The host's own units are loaded too, and remarks on those are not ours to mend. */
static void the_units_verify_without_complaint(void **state)
{
    for (size_t i = 0; i < COUNT(units); i++) {
        int status = 0;
        char *said = verify(*state, unit_path(units[i]).text, &status);
        if (status != 0 || strstr(said, "aomatmul"))
            fail_because("systemd-analyze verify %s: %s", units[i], said);
        free(said);
    }
}

static void a_misspelt_key_would_be_noticed(void **state)
{
    const char text[] = "[Service]\nExecStart=/bin/true\nLimitMEMLOK=infinity\n";
    test_path unit = path_in(*state, units[0]);
    write_file(unit.text, text, strlen(text));
    int status = 0;
    char *said = verify(*state, unit.text, &status);
    assert_contains(said, "aomatmul.service");
    assert_contains(said, "LimitMEMLOK");
    free(said);
}

static void the_units_start_and_reload_the_installed_daemon(void **state)
{
    (void)state;
    const char *const configurations[] = {"etc/aomatmul/aomatmul.conf", "etc/aomatmul/%i.conf"};
    test_path daemon = installed("bin/aomatmuld");
    assert_int_equal(access(daemon.text, X_OK), 0);
    for (size_t i = 0; i < COUNT(units); i++) {
        char line[3 * PATH_MAX];
        snprintf(line, sizeof line, "\nExecStart=%s -c %s\n", daemon.text,
                 installed(configurations[i]).text);
        char *unit = read_file(unit_path(units[i]).text, NULL);
        assert_contains(unit, line);
        assert_contains(unit, "\nExecReload=/bin/kill -HUP $MAINPID\n");
        free(unit);
    }
}

static void the_units_keep_shared_sockets_and_hide_no_streams(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(units); i++) {
        char *unit = read_file(unit_path(units[i]).text, NULL);
        assert_contains(unit, "\nRuntimeDirectory=aomatmul\n");
        assert_contains(unit, "\nRuntimeDirectoryPreserve=yes\n");
        assert_null(strstr(unit, "\nPrivate"));
        free(unit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_units_verify_without_complaint),
        scratch_test(a_misspelt_key_would_be_noticed),
        cmocka_unit_test(the_units_start_and_reload_the_installed_daemon),
        cmocka_unit_test(the_units_keep_shared_sockets_and_hide_no_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

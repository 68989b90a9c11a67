/* The systemd units, as `make install` leaves them under the build's `staged`. */
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mock/spy.h"
#include "support/stored.h"
#include "support/tuning.h"

#define NOBODY "65534"
#define CLUSTER_UNIT "aomatmul-cluster.service"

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

static aom_path_text tool(const char *name)
{
    static const char *const folders[] = {"/usr/bin", "/bin", "/usr/local/bin"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        aom_path_text path = aom_path_format("%s/%s", folders[i], name);
        if (access(path.text, X_OK) == 0)
            return path;
    }
    skip_because(aom_path_format("%s is not installed", name).text);
}

/* The caller frees the output. Most mistakes show only there, not in the exit status. */
#define analyze(...) run_tool(RIG_ARGV(tool("systemd-analyze").text, __VA_ARGS__))
static rig_output run_tool(const char *const *argv)
{
    aom_error error;
    rig_output output;
    assert_ok(rig_run(argv, PATIENCE, &output, &error));
    return output;
}

/* The host's own units are loaded too, and remarks on those are not ours to mend. */
static void the_units_verify_without_complaint(void **state)
{
    (void)state;
    const char *const all[] = {units[0], units[1], "aomatmul-gpu.service", CLUSTER_UNIT};
    for (size_t i = 0; i < COUNT(all); i++) {
        rig_output output = analyze("verify", unit_path(all[i]).text);
        if (output.status != 0 || strstr(output.err, "aomatmul"))
            fail_because("systemd-analyze verify %s: %s", all[i], output.err);
        rig_output_free(&output);
    }
}

static test_path write_bare_unit(const char *folder)
{
    const char text[] = "[Service]\nExecStart=/bin/true\nLimitMEMLOK=infinity\n";
    test_path unit = path_in(folder, units[0]);
    write_file(unit.text, text, strlen(text));
    return unit;
}

static void a_misspelt_key_would_be_noticed(void **state)
{
    rig_output output = analyze("verify", write_bare_unit(*state).text);
    assert_contains(output.err, "aomatmul.service");
    assert_contains(output.err, "LimitMEMLOK");
    rig_output_free(&output);
}

static double exposure(const char *unit)
{
    rig_output output = analyze("security", "--offline=true", unit);
    if (strstr(output.err, "unrecognized option"))
        skip_because("systemd-analyze rates unit files only from version 250");
    assert_contains(output.out, "Overall exposure level");
    double level = strtod(strchr(strstr(output.out, "Overall exposure level"), ':') + 1, NULL);
    rig_output_free(&output);
    return level;
}

static void the_units_are_rated_3_or_better(void **state)
{
    assert_true(exposure(write_bare_unit(*state).text) > 9);
    for (size_t i = 0; i < COUNT(units); i++)
        assert_in_range((int)(10 * exposure(unit_path(units[i]).text) + 0.5), 1, 30);
}

static void the_units_start_and_reload_the_installed_daemon(void **state)
{
    (void)state;
    const char *const configurations[] = {"etc/aomatmul/aomatmul.conf", "etc/aomatmul/%i.conf"};
    test_path daemon = installed("bin/aomatmuld");
    assert_int_equal(access(daemon.text, X_OK), 0);
    for (size_t i = 0; i < COUNT(units); i++) {
        aom_path_text command =
            aom_path_format("%s -c %s", daemon.text, installed(configurations[i]).text);
        char *unit = read_file(unit_path(units[i]).text, NULL);
        assert_contains(unit, aom_path_format("\nExecStart=%s\n", command.text).text);
        assert_contains(unit,
                        aom_path_format("\nExecReload=%s --reload $MAINPID\n", command.text).text);
        free(unit);
    }
}

static void the_units_keep_shared_sockets_and_hide_no_streams(void **state)
{
    (void)state;
    static const char *const harmful[] = {"\nPrivate", "\nRemoveIPC", "\nProcSubset",
                                          "\nRestrictRealtime", "\nMemoryDeny"};
    for (size_t i = 0; i < COUNT(units); i++) {
        char *unit = read_file(unit_path(units[i]).text, NULL);
        assert_contains(unit, "\nRuntimeDirectory=aomatmul\n");
        assert_contains(unit, "\nRuntimeDirectoryPreserve=yes\n");
        assert_contains(unit, "\nWatchdogSec=");
        for (size_t k = 0; k < COUNT(harmful); k++)
            assert_null(strstr(unit, harmful[k]));
        free(unit);
    }
}

static void the_units_user_is_created(void **state)
{
    assert_int_equal(mkdir(path_in(*state, "etc").text, 0700), 0);
    test_path entry = installed("lib/sysusers.d/aomatmul.conf");
    run_expecting(0, RIG_ARGV(tool("systemd-sysusers").text, "--root", *state, entry.text));
    char *users = read_file(path_in(*state, "etc/passwd").text, NULL);
    assert_contains(users, "aomatmul:x:");
    free(users);
    for (size_t i = 0; i < COUNT(units); i++) {
        char *unit = read_file(unit_path(units[i]).text, NULL);
        assert_contains(unit, "\nUser=aomatmul\nGroup=aomatmul\n");
        free(unit);
    }
}

/* Sets each call of the group, and of those within it, to `allowed`. */
static void mark_calls(json_t *calls, const char *listing, const char *name, bool allowed)
{
    if (*name != '@') {
        json_object_set_new(calls, name, json_boolean(allowed));
        return;
    }
    const char *line = strstr(listing, aom_path_format("\n%s\n", name).text);
    assert_non_null(line);
    char member[64];
    while ((line = strchr(line + 1, '\n')) && line[1] == ' ')
        if (sscanf(line, "%63s", member) == 1 && *member != '#')
            mark_calls(calls, listing, member, allowed);
}

static json_t *filter_of(const char *name)
{
    static const char key[] = "\nSystemCallFilter=";
    rig_output output = analyze("syscall-filter");
    char *unit = read_file(unit_path(name).text, NULL), *listing = NULL;
    assert_true(asprintf(&listing, "\n%s", output.out) > 0);
    json_t *calls = json_object();
    for (const char *line = unit; (line = strstr(line, key));) {
        line += strlen(key);
        bool allowed = *line != '~';
        aom_path_text words =
            aom_path_format("%.*s", (int)strcspn(line + !allowed, "\n"), line + !allowed);
        for (char *rest = words.text; rest;)
            mark_calls(calls, listing, strsep(&rest, " "), allowed);
    }
    free(listing);
    free(unit);
    rig_output_free(&output);
    return calls;
}

static void start_under(scene *self, const char *const *argv)
{
    aom_error error;
    assert_ok(rig_process_start(&self->daemon.process, argv, self->daemon.log.text, &error));
    scene_await_log(self, "is ready");
    scene_join(self, &self->clients[0]);
}

static void exercise(scene *self, client *ho, tuning *now)
{
    tuning_exchange(ho, now);
    scene_ctl(self, 0, "load", "ho", "matrix", tuning_draw_file(now, ho, AOM_KEY_MATRIX).text,
              "projection", tuning_draw_file(now, ho, AOM_KEY_PROJECTION).text,
              "projection_orientation", "outputs-first");
    tuning_exchange(ho, now);
    scene_ctl(self, 0, "reload");
    scene_ctl(self, 0, "set", "ho", "filter.gain", "0.1", "clip.max", "1");
    scene_ctl(self, 0, "zero", "ho");
    scene_ctl(self, 0, "rollback", "ho");
    scene_ctl(self, 0, "close-loop", "ho");
    client_create_input(ho, AOM_FLOAT32, SHAPE(1, TUNED_PIXELS));
    scene_await_log(self, "replaced");
}

static void the_filter_allows_every_call_that_the_daemon_makes(void **state)
{
    skip_if_emulated("strace cannot start a foreign program");
    scene *self = *state;
    aom_error error;
    aom_path_text strace = tool("strace"), daemon;
    aom_path_text trace = rig_scratch_file(&self->scratch, "trace");
    if (SPY_SANITIZED)
        skip_because("the sanitizers make calls of their own");
    rig_output output = run_tool(RIG_ARGV(strace.text, "-o", trace.text, "/bin/true"));
    int status = output.status;
    rig_output_free(&output);
    if (status != 0)
        skip_because("this host does not allow ptrace");
    json_t *filters[] = {filter_of(units[0]), filter_of(units[1])};
    assert_true(json_equal(filters[0], filters[1]));
    assert_false(json_is_true(json_object_get(filters[0], "chown")));

    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "engine = \"blas\"; devices = [\"cpu\", \"cpu\"]; priority = 1;");
    stored_enable(self);
    scene_configure(self);
    assert_ok(rig_program_find("aomatmuld", &daemon, &error));
    start_under(self, RIG_ARGV(strace.text, "-f", "-I", "waiting", "-o", trace.text, daemon.text,
                               "-c", self->daemon.config.text));
    exercise(self, ho, &now);
    assert_int_equal(kill((pid_t)strtol(inquire(self, NULL, "pid").text, NULL, 10), SIGTERM), 0);
    scene_await_exit(self, 0);

    char *text = read_file(trace.text, NULL), call[64], after;
    size_t lines = 0;
    for (char *rest = text; rest;) {
        if (sscanf(strsep(&rest, "\n"), "%*s %63[a-z0-9_]%c", call, &after) != 2 || after != '(')
            continue;
        if (!json_is_true(json_object_get(filters[0], call)))
            fail_because("the units' filter refuses %s", call);
        lines++;
    }
    assert_true(lines > 500);
    free(text);
    json_decref(filters[0]);
    json_decref(filters[1]);
}

/* As systemd does when a unit's user has changed: `chown -R`, and no capabilities. */
static void state_that_root_stored_opens_for_another_user(void **state)
{
    scene *self = *state;
    aom_error error;
    aom_path_text setpriv = tool("setpriv"), daemon;
    assert_ok(rig_program_find("aomatmuld", &daemon, &error));
#define AS_NOBODY(...)                                                                             \
    RIG_ARGV(setpriv.text, "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups",                 \
             "--no-new-privs", "--pdeathsig", "keep", daemon.text, __VA_ARGS__)
    rig_output output = run_tool(AS_NOBODY("--version"));
    int status = output.status;
    rig_output_free(&output);
    if (status != 0 || geteuid() != 0)
        skip_because("it takes root, and a build that another user can read");
    umask(022);
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    stored_enable(self);
    scene_start(self);
    scene_ctl(self, 0, "load-matrix", "ho", tuning_draw_file(&now, ho, AOM_KEY_MATRIX).text);
    scene_stop(self);
    assert_int_equal(chmod(self->scratch.files, 0755) | chmod(self->scratch.streams, 01777), 0);

    assert_contains(run_expecting(1, AS_NOBODY("-c", self->daemon.config.text)).err, "chown -R");
    run_expecting(0, RIG_ARGV(tool("chown").text, "-R", NOBODY,
                              rig_scratch_file(&self->scratch, "state").text));
    assert_int_equal(must_claim(ho->camera.input, 0), 0);
    start_under(self, AS_NOBODY("-c", self->daemon.config.text));
    assert_int_equal(scene_number(self, ho, "input.semaphore"), 1);
    tuning_exchange(ho, &now);
    scene_ctl(self, 0, "load-matrix", "ho", tuning_draw_file(&now, ho, AOM_KEY_MATRIX).text);
    tuning_exchange(ho, &now);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_units_verify_without_complaint),
        scratch_test(a_misspelt_key_would_be_noticed),
        scratch_test(the_units_are_rated_3_or_better),
        cmocka_unit_test(the_units_start_and_reload_the_installed_daemon),
        cmocka_unit_test(the_units_keep_shared_sockets_and_hide_no_streams),
        scratch_test(the_units_user_is_created),
        scene_test(the_filter_allows_every_call_that_the_daemon_makes),
        scene_test(state_that_root_stored_opens_for_another_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SIGHUP and `reload`. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/notices.h"
#include "support/stored.h"
#include "support/tuning.h"

static void edit(scene *self, client *loop, const char *keys)
{
    loop->keys[0] = '\0';
    client_keys(loop, "wait = \"block\"; %s", keys);
    scene_configure(self);
}

static void sighup_takes_edited_values_and_rewritten_files(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    ho->matrix_file = tuning_save(&now, ho, AOM_KEY_MATRIX);
    scene_start(self);
    assert_contains(scene_ctl(self, 0, "reload").out, "changed no array or number");
    assert_status(self, ho, "matrix/generation", "1");

    tuning next = now;
    next.alpha = -2;
    tuning_draw_file(&next, ho, AOM_KEY_MATRIX);
    tuning_draw_file(&next, ho, AOM_KEY_OFFSET);
    edit(self, ho, "alpha = -2; offset = \"offset.npy\";");
    rig_process_signal(&self->daemon.process, SIGHUP);
    tuning_await(ho, &now, &next);
    assert_status(self, ho, "matrix/generation", "2");
    assert_status(self, ho, "overrides", "[]");
    scene_await_log(self,
                    aom_path_format("\"pid\": %d, \"command\": \"SIGHUP\"", (int)getpid()).text);

    next.alpha = 1;
    next.has[AOM_KEY_OFFSET] = false;
    edit(self, ho, "");
    tuning_change(self, ho, &now, &next, "reload");
    assert_status(self, ho, "matrix/generation", "2");
    assert_int_equal(scene_number(self, ho, "missed"), 0);
}

static void an_override_stays_until_its_key_is_edited(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    stored_enable(self);
    scene_start(self);
    tuning next = now;
    next.alpha = 2;
    aom_path_text matrix = tuning_draw_file(&next, ho, AOM_KEY_MATRIX);
    tuning_change(self, ho, &now, &next, "load", "ho", "alpha", "2", "matrix", matrix.text);
    client_draw_matrix(ho, ho->matrix_file.text);
    tuning_fill(&next, AOM_KEY_DARK, 0.5);
    edit(self, ho, "dark = 0.5;");
    tuning_change(self, ho, &now, &next, "reload");
    assert_status(self, ho, "overrides", "[\"matrix\",\"alpha\"]");

    next.alpha = 3;
    edit(self, ho, "dark = 0.5; alpha = 3;");
    tuning_change(self, ho, &now, &next, "reload");
    assert_status(self, ho, "overrides", "[\"matrix\"]");
    /* Taking the edit back is an edit too, and must not revive the override. */
    next.alpha = 1;
    edit(self, ho, "dark = 0.5;");
    stored_restart(self);
    tuning_exchange(ho, &next);
}

static void refuse(scene *self, const tuning *each, const char *cause)
{
    assert_contains(scene_ctl(self, 1, "reload").err, cause);
    assert_contains(inquire(self, NULL, "reload_error").text, cause);
    for (size_t i = 0; i < 2; i++)
        tuning_exchange(&self->clients[i], &each[i]);
}

static void all_loops_change_or_none(void **state)
{
    scene *self = *state;
    tuning now[2];
    client *ho = tuning_add(self, "ho", &now[0]), *tt = tuning_add(self, "tt", &now[1]);
    stored_enable(self);
    scene_start(self);
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    now[0].alpha = 2;
    finding overrides = stored_overrides(ho);
    edit(self, ho, "alpha = 3;");

    static const char *const faults[][2] = {
        {"alpha = ;", "daemon.conf:4: syntax error"},
        {"alhpa = 3;", "daemon.conf:4"},
        {"engine = \"blas\";", "`engine` has changed; that needs a restart"},
        {"dark = \"absent.npy\";", "absent.npy"},
        {"dark = \"ho.npy\";", "(7, 12)"},
        {"dark = \"stream:absent\";", "absent"},
        {"clip = { min = 1; max = 0; };", "above `clip.max`"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        edit(self, tt, faults[i][0]);
        refuse(self, now, faults[i][1]);
    }
    self->count = 1;
    scene_configure(self);
    self->count = 2;
    refuse(self, now, "loop \"tt\" is gone");
    self->general[0] = '\0';
    edit(self, tt, "alpha = 4;");
    refuse(self, now, "`state_dir` has changed");
    stored_enable(self);
    scene_configure(self);

    /* The first loop's state is written before the second's turns out not to be. */
    assert_int_equal(mkdir(stored_path(tt, "state.new").text, 0700), 0);
    refuse(self, now, "cannot be stored");
    assert_string_equal(stored_overrides(ho).text, overrides.text);
    assert_int_equal(rmdir(stored_path(tt, "state.new").text), 0);

    scene_ctl(self, 0, "reload");
    assert_status(self, NULL, "reload_error", "");
    for (size_t i = 0; i < 2; i++) {
        now[i].alpha = 3 + (double)i;
        tuning_exchange(&self->clients[i], &now[i]);
    }
}

static void systemd_is_told_of_each_reload_and_how_it_ended(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    int listener = notices_launch(self, 0);
    assert_string_equal(notices_await(listener, "READY").text, "READY=1");

    edit(self, ho, "alpha = ;");
    rig_process_signal(&self->daemon.process, SIGHUP);
    assert_contains(notices_await(listener, "RELOADING").text, "RELOADING=1\nMONOTONIC_USEC=");
    finding refusal = notices_next(listener, PATIENCE);
    assert_contains(refusal.text, "READY=1\nSTATUS=The last reload was refused");
    assert_contains(refusal.text, "daemon.conf:2");
    assert_contains(inquire(self, NULL, "reload_error").text, "syntax error");
    scene_await_log(self, "the reload is refused");

    edit(self, ho, "alpha = 2;");
    scene_ctl(self, 0, "reload");
    assert_contains(notices_await(listener, "RELOADING").text, "RELOADING=1");
    assert_string_equal(notices_next(listener, PATIENCE).text, "READY=1\nSTATUS=");
    close(listener);
}

static said reload_as_the_units_do(const scene *self, pid_t pid, int status)
{
    return run_expecting(status, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--reload",
                                          aom_path_format("%d", (int)pid).text));
}

static void the_units_reload_fails_when_the_daemon_refuses(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    scene_start(self);
    pid_t pid = self->daemon.process.pid;
    edit(self, ho, "dark = \"absent.npy\";");
    assert_contains(reload_as_the_units_do(self, pid, 1).err, "absent.npy");
    assert_contains(inquire(self, NULL, "reload_error").text, "absent.npy");
    edit(self, ho, "alpha = ;");
    assert_contains(reload_as_the_units_do(self, pid, 1).err, "daemon.conf:2: syntax error");
    inquire_until(self, NULL, "reload_error", "syntax error");

    edit(self, ho, "alpha = 2;");
    assert_contains(reload_as_the_units_do(self, getpid(), 1).err, "belongs to process");
    reload_as_the_units_do(self, 0, 2);
    tuning_exchange(ho, &now);
    reload_as_the_units_do(self, pid, 0);
    now.alpha = 2;
    tuning_exchange(ho, &now);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(sighup_takes_edited_values_and_rewritten_files),
        scene_test(an_override_stays_until_its_key_is_edited),
        scene_test(all_loops_change_or_none),
        scene_test(systemd_is_told_of_each_reload_and_how_it_ended),
        scene_test(the_units_reload_fails_when_the_daemon_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

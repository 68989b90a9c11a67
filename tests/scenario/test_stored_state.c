/* What state_dir keeps through kills and restarts. */
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

#include <aomatmul/control.h>

#include "base/thread.h"
#include "support/background.h"
#include "support/stored.h"
#include "support/tuning.h"

static client *start_stored(scene *self, tuning *first)
{
    client *ho = tuning_add(self, "ho", first);
    stored_enable(self);
    scene_start(self);
    return ho;
}

static void changes_outlive_a_kill_and_their_files(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "dark = 5;");
    stored_enable(self);
    scene_start(self);
    now.alpha = 0.1;
    aom_path_text matrix = tuning_draw_file(&now, ho, AOM_KEY_MATRIX);
    aom_path_text offset = tuning_draw_file(&now, ho, AOM_KEY_OFFSET);
    scene_ctl(self, 0, "load", "ho", "offset", offset.text, "alpha", "0.1", "dark", "none");
    scene_ctl(self, 0, "load-matrix", "ho", matrix.text);
    finding checksum = inquire(self, ho, "checksum");
    assert_int_equal(unlink(matrix.text) | unlink(offset.text) | unlink(ho->matrix_file.text), 0);
    for (int round = 0; round < 2; round++) {
        stored_restart(self);
        tuning_exchange(ho, &now);
        assert_status(self, ho, "checksum", checksum.text);
        assert_status(self, ho, "overrides", "[\"dark\",\"matrix\",\"alpha\",\"offset\"]");
    }
}

static void a_square_matrix_keeps_its_orientation(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 6, 6);
    client_keys(ho, "orientation = \"outputs-first\";");
    stored_enable(self);
    scene_start(self);
    float turned[36];
    random_fill(&ho->seed, turned, COUNT(turned));
    for (size_t i = 0; i < COUNT(turned); i++)
        ho->matrix[i] = turned[i % 6 * 6 + i / 6];
    scene_ctl(self, 0, "load-matrix", "ho",
              client_save(ho, "turned.npy", AOM_FLOAT32, SHAPE(6, 6), turned).text, "--orientation",
              "inputs-first");
    stored_restart(self);
    client_exchange(ho);
}

enum {
    SETS = 4
};

/* Loads the sets in turn, from the one after `acknowledged`, until the daemon is gone. */
typedef struct series {
    aom_control *control;
    tuning set[SETS];
    size_t acknowledged;
} series;

static void *load_series(void *argument)
{
    static const aom_array_key keys[] = {AOM_KEY_MATRIX, AOM_KEY_PROJECTION, AOM_KEY_REFERENCE};
    series *self = argument;
    for (;; self->acknowledged++) {
        tuning *set = &self->set[(self->acknowledged + 1) % SETS];
        aom_array arrays[COUNT(keys)];
        aom_keyed_array keyed[COUNT(keys)];
        for (size_t i = 0; i < COUNT(keys); i++) {
            arrays[i] = (aom_array){AOM_FLOAT64, tuning_shape(set, keys[i]), set->value[keys[i]]};
            keyed[i] = (aom_keyed_array){.key = aom_array_roles[keys[i]].key, .array = &arrays[i]};
        }
        aom_path_text json = aom_path_format(
            "{\"command\": \"load\", \"loop\": \"ho\", \"values\": {\"alpha\": %g}}", set->alpha);
        aom_call call = {.json = json.text, .arrays = keyed, .array_count = COUNT(keys)};
        if (aom_control_request(self->control, &call, NULL, &(aom_error){0}) != 0)
            return NULL;
    }
}

/* Frames keep the daemon from idling between changes, so that most kills fall within a write. */
static void kill_during(scene *self, client *ho, series *loads)
{
    aom_error error;
    pthread_t thread;
    assert_ok(aom_control_connect(self->daemon.socket.text, &loads->control, &error));
    assert_ok(aom_thread_start(&thread, "series", load_series, loads, &error));
    for (int64_t end = aom_now() + random_next(&ho->seed) % (30 * AOM_MS); aom_now() < end;) {
        client_send_random(ho);
        aom_sleep(50 * AOM_US);
    }
    stored_kill(self);
    pthread_join(thread, NULL);
    aom_control_close(loads->control);
}

static void a_kill_at_any_moment_leaves_one_whole_set(void **state)
{
    scene *self = *state;
    series loads = {0};
    client *ho = start_stored(self, &loads.set[0]);
    for (size_t i = 0; i < SETS; i++) {
        tuning *set = &loads.set[i];
        *set = (tuning){.modes = 2 + i, .alpha = 2 + (double)i};
        scene_ctl(self, 0, "load", "ho", "matrix", tuning_draw_file(set, ho, AOM_KEY_MATRIX).text,
                  "projection", tuning_draw_file(set, ho, AOM_KEY_PROJECTION).text, "reference",
                  tuning_draw_file(set, ho, AOM_KEY_REFERENCE).text, "alpha",
                  aom_path_format("%g", set->alpha).text);
        loads.acknowledged = i;
    }
    for (int round = 0; round < 30; round++) {
        kill_during(self, ho, &loads);
        scene_start(self);
        size_t ahead = (tuning_identify(ho, loads.set, SETS) - loads.acknowledged) % SETS;
        assert_in_range(ahead, 0, 1);
        loads.acknowledged += ahead;
        assert_int_equal(files_matching(self, "state/ho/*", NULL), 5);
        assert_int_equal(files_matching(self, "state/ho/.[!.]*", NULL), 0);
    }
}

static void only_the_daemons_own_leftovers_are_removed(void **state)
{
    static const char *const names[] = {".aomatmul-1-2.tmp", "state.new", "dark-9.npy",
                                        "matrix-old.npy", "notes"};
    scene *self = *state;
    tuning now;
    client *ho = start_stored(self, &now);
    for (int i = 0; i < 3; i++)
        scene_ctl(self, 0, "load-matrix", "ho", tuning_draw_file(&now, ho, AOM_KEY_MATRIX).text);
    for (size_t i = 0; i < COUNT(names); i++)
        write_file(stored_path(ho, names[i]).text, "x", 1);
    stored_restart(self);
    assert_string_equal(stored_names(ho).text,
                        "changes.log matrix-3.npy matrix-old.npy notes state ");
}

static void a_change_that_cannot_be_stored_is_refused(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 50, 1000);
    stored_enable(self);
    scene_start(self);
    client_draw(ho, ho->offset, ho->rows);
    scene_ctl(self, 0, "load", "ho", "offset",
              client_save(ho, "offset.npy", AOM_FLOAT64, SHAPE(50), ho->offset).text);
    finding overrides = stored_overrides(ho), names = stored_names(ho);
    finding checksum = inquire(self, ho, "checksum");
    aom_path_text dark = client_save(ho, "dark.npy", AOM_FLOAT32, SHAPE(1000), ho->matrix);

    /* First an array does not fit, and then not even `state` does. */
    static const rlim_t limits[] = {6000, 20};
    for (size_t i = 0; i < COUNT(limits); i++) {
        struct rlimit limit = {limits[i], limits[i]};
        assert_int_equal(prlimit(self->daemon.process.pid, RLIMIT_FSIZE, &limit, NULL), 0);
        said words = scene_ctl(self, 1, "set", "ho", "alpha", "2", "dark", i ? "1" : dark.text);
        assert_contains(words.err, "cannot be stored");
        assert_contains(words.err, "File too large");
        assert_status(self, ho, "checksum", checksum.text);
        assert_string_equal(stored_overrides(ho).text, overrides.text);
        assert_string_equal(stored_names(ho).text, names.text);
        client_exchange(ho);
    }
    stored_restart(self);
    client_exchange(ho);
}

static void an_edit_wins_at_a_restart_and_can_be_rolled_back(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = start_stored(self, &now);
    now.alpha = 2;
    scene_ctl(self, 0, "load", "ho", "matrix", tuning_draw_file(&now, ho, AOM_KEY_MATRIX).text,
              "alpha", "2");
    tuning stored = now;
    ho->matrix_file = tuning_draw_file(&now, ho, AOM_KEY_MATRIX);
    stored_restart(self);
    scene_await_log(self, "matrix was edited in the configuration, which wins");
    assert_status(self, ho, "overrides", "[\"alpha\"]");
    tuning_change(self, ho, &now, &stored, "rollback", "ho");
    stored_restart(self);
    tuning_exchange(ho, &stored);
}

static void a_value_that_lost_to_an_edit_does_not_return_by_itself(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = start_stored(self, &now);
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    client_keys(ho, "alpha = 3;");
    stored_restart(self);
    assert_status(self, ho, "settings/alpha", "3.0");
    char *log = read_file(stored_path(ho, "changes.log").text, NULL);
    assert_contains(log, "\"command\": \"start\", \"changed\": {\"alpha\": 3.0}");
    free(log);
    ho->keys[0] = '\0';
    stored_restart(self);
    tuning_exchange(ho, &now);
}

static void an_edit_that_stops_the_start_costs_nothing_stored(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = start_stored(self, &now);
    scene_ctl(self, 0, "load", "ho", "dark", tuning_draw_file(&now, ho, AOM_KEY_DARK).text);
    scene_stop(self);
    client_keys(ho, "dark = \"misspelt.npy\";");
    scene_configure(self);
    run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text));
    ho->keys[0] = '\0';
    scene_start(self);
    tuning_exchange(ho, &now);
}

static void state_that_no_longer_fits_is_checked_and_reset(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = scene_add(self, "ho", 5, 12);
    stored_enable(self);
    scene_configure(self);
    const char *config = self->daemon.config.text;
    run_expecting(0, RIG_ARGV("aomatmuld", "-c", config, "--check"));
    assert_int_equal(files_matching(self, "state", NULL), 0);
    scene_start(self);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    assert_contains(run_expecting(0, RIG_ARGV("aomatmuld", "-c", config, "--check")).err,
                    "matrix is the stored one");
    scene_stop(self);

    ho->columns = 10;
    client_create_input(ho, AOM_FLOAT32, SHAPE(1, 10));
    client_draw_matrix(ho, ho->matrix_file.text);
    assert_contains(run_expecting(1, RIG_ARGV("aomatmuld", "-c", config, "--check")).err,
                    "--reset-state");
    assert_contains(run_expecting(1, RIG_ARGV("aomatmuld", "-c", config)).err, "--reset-state");
    run_expecting(0, RIG_ARGV("aomatmuld", "-c", config, "--check", "--reset-state"));
    assert_int_equal(files_matching(self, "state/*", NULL), 1);
    assert_ok(rig_process_start(&self->daemon.process,
                                RIG_ARGV("aomatmuld", "-c", config, "--reset-state"),
                                self->daemon.log.text, &error));
    scene_await_log(self, "is ready");
    scene_join(self, ho);
    client_exchange(ho);
    assert_int_equal(files_matching(self, "state/ho.reset-*/matrix-1.npy", NULL), 1);
    stored_restart(self);
    client_exchange(ho);
}

static void a_second_daemon_is_kept_out_of_the_folder(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = start_stored(self, &now);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    aom_path_text text = aom_path_format(
        "socket = \"%s/second.sock\"; shm_dir = \"%s\"; state_dir = \"state\";\n"
        "loops = ({ name = \"ho\"; input = \"a\"; output = \"b\"; matrix = \"ho.npy\"; });\n",
        self->scratch.streams, self->scratch.streams);
    aom_path_text config = rig_scratch_file(&self->scratch, "second.conf");
    write_file(config.text, text.text, strlen(text.text));
    said words = run_expecting(1, RIG_ARGV("aomatmuld", "-c", config.text, "--reset-state"));
    assert_contains(words.err, "another aomatmuld keeps its state");
    assert_string_equal(stored_names(ho).text, "changes.log matrix-1.npy state ");
    tuning_exchange(ho, &now);
}

static void check_open_after_restart(scene *self, client *ho)
{
    for (int round = 0; round < 2; round++) {
        stored_kill(self);
        /* A boot empties the socket's folder. */
        if (self->general[0])
            assert_int_equal(unlink(aom_path_format("%s.ho.open", self->daemon.socket.text).text),
                             0);
        scene_launch(self);
        scene_await_state(self, ho, "open");
        assert_contains(inquire(self, ho, "reason").text, "before the daemon restarted");
    }
}

static void an_open_loop_comes_back_open(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    for (int round = 0; round < 2; round++) {
        scene_start(self);
        scene_ctl(self, 0, "open-loop", "ho");
        check_open_after_restart(self, ho);
        scene_ctl(self, 0, "close-loop", "ho");
        stored_restart(self);
        tuning_exchange(ho, &now);
        scene_stop(self);
        stored_enable(self);
    }
}

/* A frame at the gate keeps the loop from opening until after the kill. */
static void a_reversed_sign_never_comes_back_closed(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "start_open = false; handshake = { gate = true; gate_timeout = 1000; };");
    stored_enable(self);
    scene_start(self);
    assert_int_equal(mkdir(stored_path(ho, "state.new").text, 0700), 0);
    scene_ctl(self, 1, "set", "ho", "filter.gain", "0.5");
    assert_int_equal(rmdir(stored_path(ho, "state.new").text), 0);
    assert_string_equal(stored_names(ho).text, "");

    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_MULTIPLIED);
    scene_ctl(self, 0, "set", "ho", "filter.gain", "0.5");
    stored_kill(self);
    scene_launch(self);
    assert_status(self, ho, "state", "open");
}

static void check_entry(json_t *entry, const char *command, time_t earliest)
{
    const char *when = "", *user = "", *what = "";
    int uid = -1;
    assert_int_equal(json_unpack(entry, "{s:s, s:i, s:s, s:s}", "time", &when, "uid", &uid, "user",
                                 &user, "command", &what),
                     0);
    struct tm parts = {0};
    assert_non_null(strptime(when, "%Y-%m-%dT%H:%M:%S.", &parts));
    assert_in_range(timegm(&parts), earliest, aom_clock_read(CLOCK_REALTIME) / AOM_SECOND);
    assert_int_equal(uid, geteuid());
    const struct passwd *me = getpwuid(geteuid());
    assert_string_equal(user, me ? me->pw_name : aom_path_format("%d", uid).text);
    assert_string_equal(what, command);
}

static void every_change_is_logged_with_its_checksums(void **state)
{
    scene *self = *state;
    time_t earliest = time(NULL);
    tuning now;
    client *ho = start_stored(self, &now);
    finding first = inquire(self, ho, "checksum");
    client_draw_matrix(ho, ho->matrix_file.text);
    scene_ctl(self, 0, "load", "ho", "matrix", ho->matrix_file.text, "dark",
              tuning_draw_file(&now, ho, AOM_KEY_DARK).text, "alpha", "0.4");
    finding second = inquire(self, ho, "checksum");
    scene_ctl(self, 1, "set", "ho", "max_gap", "0");
    scene_ctl(self, 0, "rollback", "ho");

    char *log = read_file(stored_path(ho, "changes.log").text, NULL), *rest = log;
    const char *const commands[] = {"load", "rollback"}, *checksums[] = {second.text, first.text};
    for (size_t i = 0; i < COUNT(commands); i++) {
        const char *line = strsep(&rest, "\n");
        json_t *entry = json_loads(line, 0, NULL);
        check_entry(entry, commands[i], earliest);
        assert_string_equal(json_string_value(json_object_get(entry, "checksum")), checksums[i]);
        json_decref(entry);
        scene_await_log(self, line);
    }
    assert_string_equal(rest, "");
    aom_path_text changed = aom_path_format(
        "{\"dark\": \"(12,), crc32 %08lx\", \"matrix\": \"(7, 12) outputs-first, crc32 %08lx\", "
        "\"alpha\": 0.4}",
        crc32_z(0, (void *)now.value[AOM_KEY_DARK], TUNED_PIXELS * sizeof(double)),
        crc32_z(0, (void *)ho->matrix, ho->rows * ho->columns * sizeof(float)));
    assert_contains(log, changed.text);
    free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(changes_outlive_a_kill_and_their_files),
        scene_test(a_square_matrix_keeps_its_orientation),
        scene_test(a_kill_at_any_moment_leaves_one_whole_set),
        scene_test(only_the_daemons_own_leftovers_are_removed),
        scene_test(a_change_that_cannot_be_stored_is_refused),
        scene_test(an_edit_wins_at_a_restart_and_can_be_rolled_back),
        scene_test(a_value_that_lost_to_an_edit_does_not_return_by_itself),
        scene_test(an_edit_that_stops_the_start_costs_nothing_stored),
        scene_test(state_that_no_longer_fits_is_checked_and_reset),
        scene_test(a_second_daemon_is_kept_out_of_the_folder),
        scene_test(an_open_loop_comes_back_open),
        scene_test(a_reversed_sign_never_comes_back_closed),
        scene_test(every_change_is_logged_with_its_checksums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A kill, or a full disk, at each of the calls that store state. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/background.h"
#include "support/disk.h"
#include "support/tuning.h"

#define NO_SPACE "No space left on device"

/* Draws another set into *next, and returns the exit status of loading it. */
static int try_load(scene *self, client *ho, tuning *next)
{
    next->alpha += 1.0 / 64;
    background_ctl(self, "load", "ho", "matrix", tuning_draw_file(next, ho, AOM_KEY_MATRIX).text,
                   "reference", tuning_draw_file(next, ho, AOM_KEY_REFERENCE).text, "alpha",
                   aom_path_format("%.17g", next->alpha).text);
    assert_true(rig_process_wait(&self->other, PATIENCE));
    return self->other.status;
}

static client *start_loaded(scene *self, tuning *now)
{
    client *ho = tuning_add(self, "ho", now);
    scene_start(self);
    assert_int_equal(try_load(self, ho, now), 0);
    return ho;
}

/* `state`, the log and two arrays. */
static void assert_no_leftovers(const scene *self)
{
    assert_int_equal(files_matching(self, "state/ho/*", NULL), 4);
    assert_int_equal(files_matching(self, "state/ho/.[!.]*", NULL), 0);
    assert_int_equal(files_matching(self, "state/*", NULL), 1);
}

static finding last_logged(const client *ho)
{
    size_t size = 0;
    char *log = read_file(stored_path(ho, "changes.log").text, &size);
    const char *end = memrchr(log, '\n', size - 1);
    finding line;
    snprintf(line.text, sizeof line.text, "%s", end ? end + 1 : log);
    free(log);
    return line;
}

static void assert_logged(scene *self, const client *ho)
{
    assert_contains(last_logged(ho).text, inquire(self, ho, "checksum").text);
}

static void a_kill_at_each_call_leaves_the_old_set_or_the_new(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    tuning sets[2];
    client *ho = start_loaded(self, &sets[0]);
    size_t outcomes[2] = {0};
    for (int call = 0;; call++) {
        sets[1] = sets[0];
        disk_arm(disk, DISK_KILL, call);
        int status = try_load(self, ho, &sets[1]);
        if (!disk_mend(disk)) {
            assert_int_equal(status, 0);
            break;
        }
        stored_restart(self);
        size_t found = tuning_identify(ho, sets, 2);
        assert_true(found == 1 || outcomes[1] == 0);
        outcomes[found]++;
        sets[0] = sets[found];
        assert_no_leftovers(self);
        assert_logged(self, ho);
    }
    assert_true(outcomes[0] >= 12 && outcomes[1] >= 4);
    finding line = last_logged(ho);
    stored_restart(self);
    tuning_exchange(ho, &sets[1]);
    assert_string_equal(last_logged(ho).text, line.text);
}

static void a_reset_that_lost_its_line_is_logged_once_at_the_start(void **state)
{
    scene *self = *state;
    stored_enable(self);
    tuning now;
    client *ho = start_loaded(self, &now);
    size_t size = 0;
    free(read_file(stored_path(ho, "changes.log").text, &size));
    scene_ctl(self, 0, "reset", "ho", "alpha");
    assert_int_equal(truncate(stored_path(ho, "changes.log").text, (off_t)size), 0);
    stored_restart(self);
    finding line = last_logged(ho);
    assert_contains(line.text, "\"command\": \"start\", \"changed\": {\"alpha\": 1.0}");
    stored_restart(self);
    assert_string_equal(last_logged(ho).text, line.text);
}

/* The restart is on the disk as it then is, still full. */
static void a_restart_finds_exactly_what_was_accepted(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    tuning now;
    client *ho = start_loaded(self, &now);
    size_t refusals = 0;
    for (int call = 0;; call++) {
        tuning next = now;
        finding names = stored_names(ho);
        disk_arm(disk, *(const disk_fault *)self->parameter, call);
        int status = try_load(self, ho, &next);
        if (status != 0) {
            assert_contains(background_end(self, 1).out, NO_SPACE);
            assert_contains(inquire(self, NULL, "troubles").text, NO_SPACE);
            assert_string_equal(stored_names(ho).text, names.text);
            refusals++;
        }
        now = status == 0 ? next : now;
        tuning_exchange(ho, &now);
        if (disk->spared >= 0)
            break;
        stored_restart(self);
        tuning_exchange(ho, &now);
        disk_mend(disk);
        stored_restart(self);
        assert_no_leftovers(self);
        assert_logged(self, ho);
    }
    disk_mend(disk);
    assert_true(refusals >= 12);
    assert_status(self, NULL, "troubles", "");
}

static void forget_as_a_boot_does(const scene *self)
{
    unlink(aom_path_format("%s.ho.open", self->daemon.socket.text).text);
}

static void assert_back_open(scene *self, client *ho)
{
    uint64_t commands = aom_stream_count(ho->camera.output);
    scene_launch(self);
    assert_status(self, ho, "state", "open");
    client_send_random(ho);
    scene_await_count(self, ho, "frames", 1);
    assert_int_equal(aom_stream_count(ho->camera.output), commands);
}

/* The loop is closed, and has no offset. */
static void open_and_zero(scene *self, client *ho)
{
    aom_error error;
    scene_ctl(self, 0, "open-loop", "ho");
    assert_status(self, ho, "state", "open");
    scene_ctl(self, 0, "zero", "ho");
    assert_ok(aom_stream_read(ho->camera.output, ho->command, NULL, PATIENCE, &error));
    for (size_t i = 0; i < ho->rows; i++)
        assert_true(ho->command[i] == 0);
}

static void a_loop_opens_zeroes_and_stays_open_with_every_disk_full(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    tuning now;
    client *ho = start_loaded(self, &now);
    tuning_exchange(ho, &now);
    memcpy(disk->folder[1], self->daemon.socket.text, sizeof disk->folder[1]);
    disk_arm(disk, DISK_FULL, 0);
    open_and_zero(self, ho);
    scene_ctl(self, 0, "reload");
    stored_kill(self);
    forget_as_a_boot_does(self);
    assert_back_open(self, ho);
    scene_ctl(self, 0, "close-loop", "ho");
    stored_restart(self);
    tuning_exchange(ho, &now);
}

static void an_opening_that_cannot_be_noted_is_reported_and_noted_later(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    tuning now;
    client *ho = start_loaded(self, &now);
    tuning_exchange(ho, &now);
    memcpy(disk->folder[1], self->daemon.socket.text, sizeof disk->folder[1]);
    disk_arm(disk, DISK_EXHAUSTED, 0);
    open_and_zero(self, ho);
    assert_contains(inquire(self, NULL, "troubles").text, "a restart may not find it open");
    assert_contains(inquire(self, NULL, "troubles").text, NO_SPACE);
    disk_mend(disk);
    inquire_until(self, NULL, "troubles", NULL);
    stored_kill(self);
    forget_as_a_boot_does(self);
    assert_back_open(self, ho);
}

static void a_first_start_needs_no_room(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    disk_arm(disk, DISK_FULL, 0);
    scene_start(self);
    assert_contains(inquire(self, NULL, "troubles").text, NO_SPACE);
    assert_contains(scene_ctl(self, 1, "set", "ho", "alpha", "2").err, NO_SPACE);
    tuning_exchange(ho, &now);
    disk_mend(disk);
    assert_int_equal(try_load(self, ho, &now), 0);
    assert_status(self, NULL, "troubles", "");
    stored_restart(self);
    tuning_exchange(ho, &now);
}

/* Each is followed by a boot, so that only state_dir can keep the loop open. */
static void a_fault_while_damage_is_set_aside_never_closes_the_loop(void **state)
{
    scene *self = *state;
    aom_error error;
    disk_plan *disk = disk_insert(self);
    tuning first, now;
    client *ho = tuning_add(self, "ho", &first);
    scene_start(self);
    size_t rounds = 0;
    for (bool struck = true; struck;) {
        now = first;
        assert_int_equal(try_load(self, ho, &now), 0);
        scene_stop(self);
        assert_int_equal(truncate(stored_path(ho, "state").text, 40), 0);
        disk_arm(disk, *(const disk_fault *)self->parameter, (int)rounds++);
        int code = rig_daemon_launch(&self->daemon, &error);
        assert_true(code == 0 || self->daemon.process.status == 128 + SIGKILL);
        stored_kill(self);
        struck = disk_mend(disk);
        forget_as_a_boot_does(self);
        assert_back_open(self, ho);
        assert_int_equal(files_matching(self, "state/ho.damaged-*/matrix-*", NULL), rounds);
        scene_ctl(self, 0, "close-loop", "ho");
        assert_int_equal(files_matching(self, "state/.[!.]*", NULL), 0);
        tuning_exchange(ho, &first);
    }
    assert_true(rounds >= 8);
}

static void map_self(const char *file, unsigned id)
{
    aom_path_text line = aom_path_format("%u %u 1", id, id);
    write_file(file, line.text, strlen(line.text));
}

/* In a namespace, so that it goes with this process. */
static void mount_small_disk(const char *folder, const char *options)
{
    unsigned uid = geteuid(), gid = getegid();
    if (unshare(CLONE_NEWNS) != 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 ||
            mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
            skip_because("this process may not mount a tmpfs");
        write_file("/proc/self/setgroups", "deny", 4);
        map_self("/proc/self/uid_map", uid);
        map_self("/proc/self/gid_map", gid);
    }
    assert_int_equal(mkdir(folder, 0700), 0);
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("tmpfs", folder, "tmpfs", 0, options) != 0)
        skip_because("this process may not mount a tmpfs");
}

static void fill_disk(const char *path)
{
    static const char block[4096];
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    while (write(file, block, sizeof block) > 0)
        continue;
    assert_int_equal(errno, ENOSPC);
    close(file);
}

/* Room for two matrices and a half: one in use and one being stored, but none kept for a rollback.
 */
static void a_real_disk_fills_and_is_freed(void **state)
{
    scene *self = *state;
    mount_small_disk(rig_scratch_file(&self->scratch, "state").text, "size=11m");
    aom_path_text filler = rig_scratch_file(&self->scratch, "state/filler");
    client *ho = scene_add(self, "ho", 300, 3600);
    aom_path_text other = rig_scratch_file(&self->scratch, "other.npy");
    stored_enable(self);
    scene_start(self);
    for (int round = 0; round < 3; round++) {
        client_draw_matrix(ho, other.text);
        scene_ctl(self, 0, "load-matrix", "ho", other.text);
    }
    finding names = stored_names(ho);
    fill_disk(filler.text);
    assert_contains(scene_ctl(self, 1, "load-matrix", "ho", ho->matrix_file.text).err, NO_SPACE);
    assert_contains(scene_ctl(self, 1, "set", "ho", "alpha", "2").err, NO_SPACE);
    assert_contains(inquire(self, NULL, "troubles").text, NO_SPACE);
    assert_string_equal(stored_names(ho).text, names.text);
    client_exchange(ho);

    open_and_zero(self, ho);
    stored_kill(self);
    forget_as_a_boot_does(self);
    assert_back_open(self, ho);
    scene_ctl(self, 0, "close-loop", "ho");
    scene_join(self, ho);
    client_exchange(ho);

    assert_int_equal(unlink(filler.text), 0);
    ho->alpha = 2;
    scene_ctl(self, 0, "set", "ho", "alpha", "2");
    stored_restart(self);
    client_exchange(ho);
}

int main(void)
{
    static const disk_fault killed = DISK_KILL, hiccup = DISK_HICCUP, full = DISK_FULL,
                            exhausted = DISK_EXHAUSTED;
    const struct CMUnitTest tests[] = {
        disk_test(a_kill_at_each_call_leaves_the_old_set_or_the_new),
        scene_test(a_reset_that_lost_its_line_is_logged_once_at_the_start),
        disk_test_with(a_restart_finds_exactly_what_was_accepted, hiccup),
        disk_test_with(a_restart_finds_exactly_what_was_accepted, full),
        disk_test_with(a_restart_finds_exactly_what_was_accepted, exhausted),
        disk_test(a_loop_opens_zeroes_and_stays_open_with_every_disk_full),
        disk_test(an_opening_that_cannot_be_noted_is_reported_and_noted_later),
        disk_test(a_first_start_needs_no_room),
        disk_test_with(a_fault_while_damage_is_set_aside_never_closes_the_loop, killed),
        disk_test_with(a_fault_while_damage_is_set_aside_never_closes_the_loop, full),
        scene_test(a_real_disk_fills_and_is_freed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

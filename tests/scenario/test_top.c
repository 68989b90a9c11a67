/* `top`, on a terminal and off one. */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <utmp.h>

#include "support/scene.h"

typedef struct terminal {
    int ours, theirs;
    struct termios before;
} terminal;

static terminal start_top(scene *self, const char *locale)
{
    aom_error error;
    terminal it = {0};
    aom_path_text program;
    assert_ok(rig_program_find("aomatmul-ctl", &program, &error));
    assert_int_equal(openpty(&it.ours, &it.theirs, NULL, NULL, &(struct winsize){30, 80, 0, 0}), 0);
    assert_int_equal(tcgetattr(it.theirs, &it.before), 0);
    fcntl(it.ours, F_SETFD, FD_CLOEXEC);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, SIG_DFL);
        setenv("TERM", "xterm", 1);
        setenv("LANG", locale, 1);
        unsetenv("LC_ALL");
        unsetenv("LC_CTYPE");
        if (login_tty(it.theirs) == 0)
            rig_exec(program.text, RIG_ARGV(program.text, "-s", self->daemon.socket.text, "top"));
        _exit(127);
    }
    assert_true(child > 0);
    self->other = (rig_process){.pid = child};
    return it;
}

/* Reads up to the end of that text. */
static void await_text(const terminal *it, const char *part)
{
    char seen[512] = "";
    size_t length = strlen(part), last = sizeof seen - 2;
    memset(seen, ' ', last + 1);
    for (int64_t deadline = aom_now() + PATIENCE; strcmp(seen + last + 1 - length, part) != 0;) {
        if (aom_now() > deadline)
            fail_because("\"%s\" did not come; the last was: %s", part, seen);
        if (poll(&(struct pollfd){it->ours, POLLIN, 0}, 1, 100) <= 0)
            continue;
        memmove(seen, seen + 1, last);
        assert_int_equal(read(it->ours, seen + last, 1), 1);
    }
}

static void press(const terminal *it, char key)
{
    assert_int_equal(write(it->ours, &key, 1), 1);
}

static void quit(scene *self, const terminal *it, char key)
{
    struct termios now;
    assert_int_equal(tcgetattr(it->theirs, &now), 0);
    assert_false(now.c_lflag & ECHO);
    press(it, key);
    await_text(it, "\033[?25h\033[?1049l");
    assert_true(rig_process_wait(&self->other, PATIENCE));
    assert_int_equal(self->other.status, 0);
    assert_int_equal(tcgetattr(it->theirs, &now), 0);
    assert_int_equal(now.c_lflag, it->before.c_lflag);
    close(it->ours);
    close(it->theirs);
}

/* The mirror is at 0, but for its first actuator at -1 and its last at 1. */
static client *add_tilted(scene *self, aom_shape mirror)
{
    client *loop = scene_add_bare(self, "ho", aom_shape_count(&mirror), 2);
    client_create_input(loop, AOM_FLOAT32, SHAPE(2));
    client_create_output(loop, mirror);
    loop->offset[0] = -1;
    loop->offset[loop->rows - 1] = 1;
    client_keys(loop, "offset = \"%s\";",
                client_save(loop, "offset.npy", AOM_FLOAT64, mirror, loop->offset).text);
    return loop;
}

static void show_offset(client *loop)
{
    client_send(loop);
    client_expect(loop);
    client_await_end(loop);
}

static void a_pipe_gets_one_plain_snapshot(void **state)
{
    scene *self = *state;
    client *ho = add_tilted(self, SHAPE(2, 3));
    scene_add_bare(self, "tt", 2, 8);
    scene_launch(self);
    scene_join(self, ho);
    show_offset(ho);
    said words = scene_ctl(self, 0, "top");
    assert_null(strchr(words.out, '\033'));
    assert_contains(words.out, "1 published");
    assert_contains(words.out, " 1 ####");
    assert_contains(words.out, "mirror ho_out\n. -1 to @ 1, RMS 0.577\n..++++\n++++@@\n");
    assert_contains(words.out, "tt: waiting");
    assert_contains(words.out, "no picture: ");
    words = scene_ctl(self, 0, "--json", "top", "tt");
    assert_contains(words.out, "\"state\": \"waiting\"");
    scene_ctl(self, 1, "top", "lo");
}

static void a_flat_mirror_is_folded(void **state)
{
    scene *self = *state;
    client *ho = add_tilted(self, SHAPE(1, 7));
    scene_start(self);
    show_offset(ho);
    said words = scene_ctl(self, 0, "top");
    assert_contains(words.out, "7 in rows of 3");
    assert_contains(words.out, "\n..++++\n++++++\n@@    \n");
}

static void shrinking_hides_no_actuator(void **state)
{
    scene *self = *state;
    client *ho = add_tilted(self, SHAPE(200, 200));
    scene_start(self);
    show_offset(ho);
    said words = scene_ctl(self, 0, "top");
    assert_contains(words.out, "\n.+++");
    assert_contains(words.out, "+++@\n");
}

static void it_follows_frames_keys_and_the_window(void **state)
{
    scene *self = *state;
    client *ho = add_tilted(self, SHAPE(2, 3));
    scene_add(self, "tt", 2, 8);
    scene_start(self);
    terminal it = start_top(self, "C.UTF-8");
    await_text(&it, "0 published");
    show_offset(ho);
    await_text(&it, "1 published");
    await_text(&it, "█");
    await_text(&it, "blue -1 to red 1");
    await_text(&it, "▀");
    press(&it, '\t');
    await_text(&it, "tt: closed");
    assert_int_equal(ioctl(it.ours, TIOCSWINSZ, &(struct winsize){50, 130, 0, 0}), 0);
    await_text(&it, "\033[50;1H");
    await_text(&it, ";81H\033[Kmirror tt_out");
    assert_int_equal(ioctl(it.ours, TIOCSWINSZ, &(struct winsize){1, 1, 0, 0}), 0);
    await_text(&it, "[tt closed]\033[1;1H");
    quit(self, &it, 'q');
}

static void it_outlives_the_daemon(void **state)
{
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    scene_start(self);
    terminal it = start_top(self, "C");
    await_text(&it, "ho: closed");
    scene_stop(self);
    await_text(&it, "cannot reach aomatmuld");
    scene_start(self);
    await_text(&it, "ho: closed");
    scene_freeze(self);
    await_text(&it, "does not answer");
    quit(self, &it, '\003');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_pipe_gets_one_plain_snapshot),
        scene_test(a_flat_mirror_is_folded),
        scene_test(shrinking_hides_no_actuator),
        scene_test(it_follows_frames_keys_and_the_window),
        scene_test(it_outlives_the_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

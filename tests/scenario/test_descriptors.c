/* Descriptors that are wrong, too many, never read, or not to be had. */
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bystander.h"
#include "support/caller.h"

#define RECORD(fields) "{\"command\": \"record\", \"loop\": \"bystander\", " fields "}\n"

static bool daemon_has(const scene *self, int descriptor, struct stat *file)
{
    pid_t pid = self->daemon.process.pid;
    return stat(aom_path_format("/proc/%d/fd/%d", (int)pid, descriptor).text, file) == 0;
}

static rlim_t limit_descriptors(const scene *self, rlim_t count)
{
    struct rlimit before;
    pid_t pid = self->daemon.process.pid;
    assert_int_equal(prlimit(pid, RLIMIT_NOFILE, NULL, &before), 0);
    assert_int_equal(prlimit(pid, RLIMIT_NOFILE, &(struct rlimit){count, before.rlim_max}, NULL),
                     0);
    return before.rlim_cur;
}

/* Closes the writing end. The reading end hangs up once the daemon has closed every copy too. */
static void await_all_closed(const int ends[2])
{
    close(ends[1]);
    assert_int_equal(poll(&(struct pollfd){ends[0], 0, 0}, 1, PATIENCE / AOM_MS), 1);
    close(ends[0]);
}

static void only_a_sealed_memfd_of_the_right_size_is_an_array(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int ends[2], pair[2], line = dial(self);
    assert_true(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    const struct {
        int file;
        const char *refusal;
    } faults[] = {
        {dup(ends[0]), "sealed"},
        {dup(ends[1]), "sealed"},
        {pair[0], "sealed"},
        {dup(line), "sealed"},
        {open(self->scratch.files, O_RDONLY), "sealed"},
        {open(stream_path(self->scratch.streams, ho->output).text, O_RDWR), "sealed"},
        {memory_file(NULL, 240, 0), "sealed"},
        {memory_file(NULL, 240, F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW), "sealed"},
        {memory_file(NULL, 0, SEALED), "takes 240 bytes, but the memfd has 0"},
        {memory_file(NULL, 239, SEALED), "the memfd has 239"},
        {memory_file(NULL, 241, SEALED), "the memfd has 241"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        say_with(line, LOAD(MATRIX), faults[i].file);
        hear(line, faults[i].refusal);
        client_exchange(ho);
    }
    await_all_closed(ends);
    close(pair[1]);
    close(line);
    bystander_end(self);
}

static void spare_descriptors_are_closed_and_too_many_refused(void **state)
{
    skip_if_emulated("qemu keeps open the descriptors that it cuts from a message");
    scene *self = *state;
    client *ho = bystander_start(self);
    int ends[2], line = dial(self);
    assert_int_equal(pipe(ends), 0);
    assert_true(say_with_copies(line, STATUS, ends[1], 32));
    hear(line, NULL);
    assert_true(say_with_copies(line, "nonsense\n", ends[1], 32));
    hear(line, "not a JSON object");
    assert_true(say_with_copies(line, LOAD(MATRIX), ends[1], 2));
    hear(line, "this has 1 and 2");

    static const size_t batches[][2] = {{33, 0}, {200, 0}, {32, 1}, {20, 20}};
    for (size_t i = 0; i < COUNT(batches); i++) {
        int greedy = dial(self);
        for (size_t k = 0; k < 2 && batches[i][k] > 0; k++)
            assert_true(say_with_copies(greedy, " ", ends[1], batches[i][k]));
        hear(greedy, "at most 32 file descriptors");
        hear_the_end(greedy);
        client_exchange(ho);
    }
    int vanishing = dial(self);
    assert_true(say_with_copies(vanishing, "{", ends[1], 32));
    close(vanishing);
    await_all_closed(ends);
    close(line);
    bystander_end(self);
}

static void a_recording_needs_a_pipe_with_a_reader(void **state)
{
    scene *self = *state;
    bystander_start(self);
    int ends[2], line = dial(self);
    assert_int_equal(pipe(ends), 0);
    say_with(line, RECORD("\"frames\": 5"), memory_file(NULL, 0, 0));
    hear(line, "must be a pipe");
    say_with(line, RECORD("\"frames\": 5"), ends[0]);
    hear(line, "cannot write the telemetry");
    say_with(line, RECORD("\"frames\": 5"), ends[1]);
    hear(line, "Broken pipe");
    close(line);
    bystander_end(self);
}

static void pipes_that_never_drain_give_up_their_places(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int lines[4], ends[4][2];
    dial_many(self, lines, COUNT(lines));
    for (size_t i = 0; i < COUNT(lines); i++) {
        assert_true(pipe(ends[i]) == 0 && fcntl(ends[i][1], F_SETPIPE_SZ, 4096) > 0);
        assert_true(
            say_with_copies(lines[i], RECORD("\"frames\": 100000, \"timeout\": 2"), ends[i][1], 1));
    }
    operator_opens_and_closes(self, ho);
    for (size_t i = 0; i < COUNT(lines); i++) {
        json_t *reply = hear_reply(lines[i]);
        const json_t *ended = json_object_get(json_object_get(reply, "result"), "ended");
        assert_contains(json_string_value(ended), "pipe was not read for 2 seconds");
        json_decref(reply);
        await_all_closed(ends[i]);
    }
    scene_ctl(self, 0, "record", "bystander", rig_scratch_file(&self->scratch, "r.fits").text,
              "--frames", "5");
    close_all(lines, COUNT(lines));
    bystander_end(self);
}

static void hoarders_leave_descriptors_for_the_loops(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    limit_descriptors(self, 256);
    int ends[2], lines[300];
    assert_int_equal(pipe(ends), 0);
    for (size_t i = 0; i < COUNT(lines); i++) {
        lines[i] = dial(self);
        if (i % 15 == 14) {
            say(lines[i], STATUS);
            hear(lines[i], NULL);
            assert_true(say_with_copies(lines[i], "{", ends[1], 32));
        }
    }
    hear(lines[0], "clients hold their limit of 128 file descriptors");
    client_create_input(ho, AOM_FLOAT64, SHAPE(1, 12));
    scene_await_log(self, "(float64 ");
    scene_join(self, ho);
    client_draw_matrix(ho, ho->matrix_file.text);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    operator_opens_and_closes(self, ho);
    close_all(lines, COUNT(lines));
    await_all_closed(ends);
    bystander_end(self);
}

/* A connection that the daemon closed later would leave it a descriptor. */
static void await_being_alone(int line)
{
    int64_t deadline = aom_now() + PATIENCE;
    for (json_int_t clients = 0; clients != 1;) {
        assert_true(aom_now() < deadline);
        say(line, STATUS);
        json_t *reply = hear_reply(line);
        clients = json_integer_value(json_object_get(json_object_get(reply, "result"), "clients"));
        json_decref(reply);
    }
}

/* The limit is set to the lowest number that is free. */
static void with_no_descriptor_left_an_operator_still_gets_through(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int early = dial(self), silent[3];
    await_being_alone(early);
    int lowest_free = 0;
    for (struct stat file; daemon_has(self, lowest_free, &file);)
        lowest_free++;
    rlim_t before = limit_descriptors(self, (rlim_t)lowest_free);
    say_with(early, LOAD(MATRIX), memory_file(NULL, 240, SEALED));
    hear(early, "run out of file descriptors");

    dial_many(self, silent, COUNT(silent));
    scene_await_log(self, "out of file descriptors");
    operator_opens_and_closes(self, ho);
    hear(silent[0], "the daemon has run out of file descriptors");

    limit_descriptors(self, before);
    client_draw_matrix(ho, ho->matrix_file.text);
    scene_ctl(self, 0, "load-matrix", "ho", ho->matrix_file.text);
    client_exchange(ho);
    close_all(silent, COUNT(silent));
    close(early);
    bystander_end(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(only_a_sealed_memfd_of_the_right_size_is_an_array),
        scene_test(spare_descriptors_are_closed_and_too_many_refused),
        scene_test(a_recording_needs_a_pipe_with_a_reader),
        scene_test(pipes_that_never_drain_give_up_their_places),
        scene_test(hoarders_leave_descriptors_for_the_loops),
        scene_test(with_no_descriptor_left_an_operator_still_gets_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

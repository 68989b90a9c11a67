/* The other processes on a loop's streams: writers and readers that die, and a second daemon. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/inquiry.h"
#include "support/raw_stream.h"

/* Half of the pixels are then 1e6. */
static void die_while_writing(const scene *self, const char *name)
{
    aom_stream *stream = must_open(self->scratch.streams, name);
    int status = 0;
    pid_t writer = fork();
    if (writer == 0) {
        float *pixels = aom_stream_begin_write(stream);
        for (size_t i = 0; i < aom_stream_describe(stream)->frame_pixels / 2; i++)
            pixels[i] = 1e6F;
        raise(SIGKILL);
    }
    assert_true(waitpid(writer, &status, 0) == writer && WIFSIGNALED(status));
    aom_stream_close(stream);
}

static void await_stall(scene *self, const client *loop, const char *name)
{
    inquire_until(self, loop, "streams/warnings", "middle of a write");
    assert_contains(inquire(self, loop, "streams/warnings").text, name);
}

static void await_end_of_stall(scene *self, const client *loop, const char *name)
{
    inquire_until(self, loop, "streams/warnings", "[]");
    assert_status(self, loop, "state", "closed");
    assert_status(self, loop, "reason", "");
    assert_contains(inquire(self, loop, "streams/last_fault/cause").text, name);
}

/* The loop never sees the last whole frame, and the next camera begins by lowering the flag. */
static void a_camera_dies_with_its_flag_up(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    client_exchange(ho);
    scene_freeze(self);
    client_send_random(ho);
    die_while_writing(self, ho->input);
    scene_thaw(self);
    await_stall(self, ho, ho->input);
    assert_contains(scene_ctl(self, 0, "status").out, "closed: input stream \"ho_in\" stays in");
    /* The frame's thread times the stall for itself, and takes an errand only after a look. */
    for (int look = 0; look < 3; look++) {
        aom_sleep(look == 1 ? 500 * AOM_MS : 0);
        scene_ctl(self, 0, "close-loop", "ho");
    }
    raw_stream raw = raw_map(self->scratch.streams, ho->input);
    raw_put(&raw, AT_WRITE, 1, 0);
    raw_close(&raw);
    await_end_of_stall(self, ho, ho->input);
    client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 2);
    assert_int_equal(scene_number(self, ho, "missed"), 1);
}

static void a_client_starts_a_frame_that_a_dead_camera_left(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "handshake = { start = \"sync\"; };");
    scene_start(self);
    die_while_writing(self, ho->input);
    client_post(ho, AOM_SEMPTR_START);
    assert_int_equal(client_await_end(ho).outcome, AOM_TORN);
    await_stall(self, ho, ho->input);
    client_send_random(ho);
    client_post(ho, AOM_SEMPTR_START);
    client_expect(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
}

static void a_writer_of_the_output_dies(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 6, 12);
    scene_start(self);
    client_exchange(ho);
    die_while_writing(self, ho->output);
    await_stall(self, ho, ho->output);
    assert_contains(scene_ctl(self, 0, "status").out, "warning     output stream \"ho_out\" stays");
    client_exchange(ho);
    await_end_of_stall(self, ho, ho->output);
}

static void write_offset(client *loop, aom_stream *stream)
{
    aom_error error;
    float values[6];
    random_fill(&loop->seed, values, COUNT(values));
    for (size_t i = 0; i < COUNT(values); i++)
        loop->offset[i] = values[i];
    assert_ok(aom_stream_write(stream, values, NULL, &error));
}

static void a_writer_of_a_vector_dies(void **state)
{
    scene *self = *state;
    bool followed = strstr(self->parameter, "stream:");
    client *ho = scene_add(self, "ho", 6, 12);
    aom_stream *vector = must_create(self->scratch.streams, "vector",
                                     (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(6)});
    client_keys(ho, "%s", (const char *)self->parameter);
    write_offset(ho, vector);
    scene_start(self);
    client_exchange(ho);
    die_while_writing(self, "vector");
    inquire_until(self, ho, followed ? "following/offset/error" : "streams/warnings",
                  "middle of a write");
    client_exchange(ho);
    write_offset(ho, vector);
    aom_stream_close(vector);
    if (followed) {
        inquire_until(self, ho, "following/offset/count", "2");
        inquire_until(self, ho, "following/offset/error", NULL);
    }
    client_exchange(ho);
    await_end_of_stall(self, ho, "vector");
}

/* As a writer does that begins each frame the moment the last has ended. */
static void a_writer_that_leaves_no_time_to_read_is_named(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    raw_stream raw = raw_map(self->scratch.streams, ho->input);
    raw_put(&raw, AT_WRITE, 1, 1);
    int64_t deadline = aom_now() + PATIENCE;
    uint64_t count = 0;
    for (; !strstr(inquire(self, ho, "reason").text, "gives no whole frame"); aom_sleep(AOM_MS)) {
        assert_true(aom_now() < deadline);
        raw_put(&raw, AT_CNT0, 8, ++count);
    }
    raw_close(&raw);
    client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
    assert_int_equal(scene_number(self, ho, "missed"), count);
    inquire_until(self, ho, "streams/warnings", "[]");
}

/* A process that holds every semaphore that is free, until it is killed. */
static void start_greedy_reader(scene *self, const client *loop)
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    self->other.pid = fork();
    if (self->other.pid == 0) {
        aom_stream *stream = must_open(self->scratch.streams, loop->input);
        for (int index; aom_stream_claim(stream, -1, &index, NULL) == 0;)
            continue;
        close(ready[1]);
        aom_sleep(PATIENCE);
        _exit(0);
    }
    close(ready[1]);
    assert_int_equal(read(ready[0], &(char){0}, 1), 0);
    close(ready[0]);
}

static void kill_process(rig_process *process)
{
    rig_process_signal(process, SIGKILL);
    assert_true(rig_process_wait(process, PATIENCE));
}

static void it_waits_for_a_semaphore_until_a_reader_dies(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "wait = \"block\";");
    start_greedy_reader(self, ho);
    scene_launch(self);
    scene_await_reason(self, ho, "waiting", "all 10 semaphores of stream \"ho_in\" are taken");
    client_send_random(ho);
    kill_process(&self->other);
    scene_join(self, ho);
    client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
}

/* 12 pixels, then 11 semaphores, then their readers. */
static void put_reader(const scene *self, const client *loop, size_t index, pid_t pid)
{
    raw_stream raw = raw_map(self->scratch.streams, loop->input);
    raw_put(&raw, 384 + 12 * 4 + 11 * 32 + 4 * index, 4, (uint64_t)pid);
    raw_close(&raw);
}

static void a_claim_that_is_written_over_is_made_again(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    put_reader(self, ho, 0, getpid());
    inquire_until(self, ho, "streams/reattachments", "1");
    assert_contains(inquire(self, ho, "streams/last_fault/cause").text, "took semaphore 0");
    said words = scene_ctl(self, 0, "status");
    assert_contains(words.out, "streams     1 reattached, 0 restarted; ");
    assert_contains(words.out, "s ago: another reader took semaphore 0");
    words = scene_ctl(self, 0, "status", "--prometheus");
    assert_contains(words.out, "aomatmul_reattachments_total{loop=\"ho\"} 1\n");
    assert_int_equal(scene_number(self, ho, "input.semaphore"), 1);
    client_exchange(ho);
}

/* As in a container. The second loop's claim has that PID too, but is alive. */
static void claims_left_under_its_own_pid_are_free(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12), *tt = scene_add_bare(self, "tt", 2, 12);
    client_create_input(ho, AOM_FLOAT32, SHAPE(1, 12));
    memcpy(tt->input, ho->input, sizeof tt->input);
    scene_launch(self);
    for (size_t index = 0; index < 10; index++)
        put_reader(self, ho, index, index < 8 ? getpid() : self->daemon.process.pid);
    for (client *loop = ho; loop <= tt; loop++) {
        client_create_output(loop, SHAPE(1, loop->rows));
        scene_join(self, loop);
        assert_int_equal(scene_number(self, loop, "input.semaphore"), 8 + (loop - ho));
    }
    client_exchange(ho);
}

static void await_rival(scene *self, rig_daemon *rival, const char *state)
{
    aom_error error;
    rival->process = self->other;
    assert_ok(rig_daemon_await_state(rival, "rival", state, PATIENCE, &error));
}

/* The rival's output is a link, which comes to lead to the mirror while both are running. */
static void a_rival_waits_until_the_mirrors_daemon_is_killed(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    aom_stream_close(must_create(self->scratch.streams, "spare",
                                 (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(1, 5)}));
    rig_daemon rival = {0};
    int code = rig_daemon_start(&rival, &self->scratch, "rival",
                                "{ name = \"rival\"; input = \"ho_in\"; output = \"spare\";"
                                " matrix = \"ho.npy\"; alpha = 2; }",
                                &error);
    self->other = rival.process;
    assert_ok(code);
    await_rival(self, &rival, "closed");
    test_path link = path_in(self->scratch.streams, "link");
    assert_int_equal(symlink("ho_out.im.shm", link.text), 0);
    assert_int_equal(rename(link.text, stream_path(self->scratch.streams, "spare").text), 0);
    await_rival(self, &rival, "waiting");
    said status = run_expecting(0, RIG_ARGV("aomatmul-ctl", "-s", rival.socket.text, "status"));
    assert_contains(status.out, "another loop or daemon is driving stream \"spare\"");
    run_expecting(1, RIG_ARGV("aomatmul-ctl", "-s", rival.socket.text, "zero", "rival"));
    client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);

    kill_process(&self->daemon.process);
    await_rival(self, &rival, "open");
    run_expecting(0, RIG_ARGV("aomatmul-ctl", "-s", rival.socket.text, "close-loop", "rival"));
    ho->alpha = 2;
    client_exchange(ho);
}

static void nothing_that_a_killed_daemon_held_blocks_the_next(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 6, 12);
    client_keys(ho, "publish = { modes = \"modes\"; }; handshake = { gate = true; };");
    scene_start(self);
    start_greedy_reader(self, ho);
    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_MULTIPLIED);
    kill_process(&self->daemon.process);
    /* A client's posts for the dead daemon, and flags as it could have left them. */
    client_post(ho, AOM_SEMPTR_GATE);
    aom_stream_begin_write(ho->sync);
    die_while_writing(self, ho->output);
    die_while_writing(self, "modes");

    scene_start(self);
    assert_int_equal(scene_number(self, ho, "input.semaphore"), 0);
    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_MULTIPLIED);
    assert_int_equal(aom_stream_count(ho->camera.output), 0);
    client_post(ho, AOM_SEMPTR_GATE);
    client_expect(ho);
    inquire_until(self, ho, "streams/warnings", "[]");
}

int main(void)
{
    static const char add[] = "add = \"vector\";", followed[] = "offset = \"stream:vector\";";
    const struct CMUnitTest tests[] = {
        scene_test(a_camera_dies_with_its_flag_up),
        scene_test(a_client_starts_a_frame_that_a_dead_camera_left),
        scene_test(a_writer_of_the_output_dies),
        scene_test_with(a_writer_of_a_vector_dies, add),
        scene_test_with(a_writer_of_a_vector_dies, followed),
        scene_test(a_writer_that_leaves_no_time_to_read_is_named),
        scene_test(it_waits_for_a_semaphore_until_a_reader_dies),
        scene_test(a_claim_that_is_written_over_is_made_again),
        scene_test(claims_left_under_its_own_pid_are_free),
        scene_test(a_rival_waits_until_the_mirrors_daemon_is_killed),
        scene_test(nothing_that_a_killed_daemon_held_blocks_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

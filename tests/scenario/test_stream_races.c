/* Streams that are cut or overwritten at whatever moment the scheduler gives. */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/background.h"
#include "support/inquiry.h"
#include "support/raw_stream.h"

enum {
    ROUNDS = 24
};

/* Its command is the sum of the pixels, which is exact and names a whole frame. */
static client *add_summing_loop(scene *self, size_t pixels)
{
    client *ho = scene_add(self, "ho", 1, pixels);
    for (size_t i = 0; i < pixels; i++)
        ho->matrix[i] = 1;
    ho->matrix_file = client_save(ho, "ones.npy", AOM_FLOAT32, SHAPE(1, pixels), ho->matrix);
    return ho;
}

static float level_of(uint64_t count)
{
    return (float)(1 + count % 16);
}

static void send_level(client *loop)
{
    float level = level_of(aom_stream_count(loop->camera.input) + 1);
    float *pixels = aom_stream_begin_write(loop->camera.input);
    for (size_t i = loop->columns; i-- > 0;)
        pixels[i] = level;
    aom_stream_end_write(loop->camera.input, NULL);
}

static bool check_command(client *loop, int64_t timeout)
{
    rig_answer answer;
    if (rig_camera_next(&loop->camera, timeout, loop->command, &answer, &(aom_error){0}) != 0)
        return false;
    assert_true(loop->command[0] == level_of(answer.count) * (float)loop->columns);
    return true;
}

static void spin_for(int64_t duration)
{
    for (int64_t due = aom_now() + duration; aom_now() < due;)
        aom_relax();
}

/* The cut comes while the frame is being noticed, copied or multiplied. */
static void no_frame_that_is_partly_cut_is_answered(void **state)
{
    scene *self = *state;
    size_t pixels = *(const size_t *)self->parameter;
    client *ho = add_summing_loop(self, pixels);
    client_keys(ho, "devices = [\"cpu\", \"cpu\"];");
    scene_start(self);
    for (int round = 1; round <= ROUNDS; round++) {
        send_level(ho);
        assert_true(check_command(ho, PATIENCE));
        size_t length = random_next(&ho->seed) % (384 + 4 * pixels);
        test_path path = stream_path(self->scratch.streams, ho->input);
        send_level(ho);
        spin_for((int64_t)(random_next(&ho->seed) % pixels));
        assert_int_equal(truncate(path.text, (off_t)length), 0);
        inquire_until(self, ho, "streams/last_fault/cause", "ho_in");
        scene_await_state(self, ho, "waiting");
        check_command(ho, 0);
        client_create_input(ho, AOM_FLOAT32, SHAPE(1, pixels));
        scene_await_state(self, ho, "closed");
        assert_int_equal(scene_number(self, ho, "streams.reattachments"), round);
    }
}

/* A ring of two, whose writer comes round while a slice is being copied. */
static void no_slice_that_is_overwritten_is_answered(void **state)
{
    scene *self = *state;
    client *ho = add_summing_loop(self, 1 << 17);
    aom_stream_close(ho->camera.input);
    ho->camera.input = must_create(
        self->scratch.streams, ho->input,
        (aom_stream_spec){AOM_FLOAT32, SHAPE(2, 1, 1 << 17), .ring = true, .replace = true});
    scene_start(self);
    for (int frame = 0; frame < 3000; frame++) {
        send_level(ho);
        check_command(ho, 0);
        spin_for(frame % 50 == 0 ? 200 * AOM_US : 0);
    }
    while (client_row(ho, 0).input_count != 3000)
        client_await(ho, AOM_SEMPTR_ENDED);
    check_command(ho, 0);
    assert_int_equal(scene_number(self, ho, "frames") + scene_number(self, ho, "torn") +
                         scene_number(self, ho, "missed"),
                     3000);
}

static void a_cut_opens_a_filter_and_holds_the_mirror(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 2000);
    client_keys(ho, "filter = { gain = 1; mult = 0; }; start_open = false; max_gap = 60;");
    ho->alpha = -1;
    scene_start(self);
    client_exchange(ho);
    assert_int_equal(truncate(stream_path(self->scratch.streams, ho->input).text, 0), 0);
    scene_await_reason(self, ho, "waiting", "no whole header");
    client_create_input(ho, AOM_FLOAT32, SHAPE(1, 2000));
    scene_await_reason(self, ho, "open", "reattached");
    client_send_random(ho);
    scene_await_count(self, ho, "frames", 2);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
    scene_ctl(self, 0, "close-loop", "ho");
    client_exchange(ho);
}

static bool has_mapped(pid_t pid, const char *file)
{
    char line[1024];
    bool found = false;
    FILE *maps = fopen(aom_path_format("/proc/%d/maps", (int)pid).text, "re");
    while (maps && !found && fgets(line, sizeof line, maps))
        found = strstr(line, file);
    if (maps)
        fclose(maps);
    return found;
}

/* The raised flag keeps it looking for two seconds. */
static void ctl_reports_a_cut_and_saves_nothing(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 2000);
    aom_path_text file = rig_scratch_file(&self->scratch, "frame.npy");
    aom_stream_begin_write(ho->camera.input);
    /* The child would have this mapping too, until it runs the program. */
    aom_stream_close(ho->camera.input);
    ho->camera.input = NULL;
    setenv("MILK_SHM_DIR", self->scratch.streams, 1);
    background_start(self, RIG_ARGV("aomatmul-ctl", "stream", "read", ho->input, file.text));
    unsetenv("MILK_SHM_DIR");
    for (int64_t deadline = aom_now() + PATIENCE; !has_mapped(self->other.pid, "ho_in.im.shm");)
        assert_true(background_runs(self, deadline));
    assert_int_equal(truncate(stream_path(self->scratch.streams, ho->input).text, 0), 0);
    assert_contains(background_end(self, 1).out, "truncated");
    assert_int_not_equal(access(file.text, F_OK), 0);
}

/* A sanitizer's handler makes its own report, and exits. */
static void another_bus_error_still_kills_the_daemon(void **state)
{
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    scene_start(self);
    assert_int_equal(prlimit(self->daemon.process.pid, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL),
                     0);
    rig_process_signal(&self->daemon.process, SIGBUS);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    if (self->daemon.process.status != 128 + SIGBUS)
        scene_await_log(self, "Sanitizer: BUS");
}

int main(void)
{
    static const size_t one_page = 600, many_pages = 1 << 18;
    const struct CMUnitTest tests[] = {
        scene_test_with(no_frame_that_is_partly_cut_is_answered, one_page),
        scene_test_with(no_frame_that_is_partly_cut_is_answered, many_pages),
        scene_test(no_slice_that_is_overwritten_is_answered),
        scene_test(a_cut_opens_a_filter_and_holds_the_mirror),
        scene_test(ctl_reports_a_cut_and_saves_nothing),
        scene_test(another_bus_error_still_kills_the_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

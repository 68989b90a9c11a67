/* The bench, the demo and the scenario tests are only as right as the rig. */
#include "support/testing.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "rig/camera.h"
#include "rig/cores.h"
#include "rig/latency.h"
#include "rig/process.h"
#include "rig/random.h"
#include "rig/scratch.h"
#include "rig/truth.h"

#define PATIENCE (20 * AOM_SECOND)

static void a_run_gives_both_outputs_and_the_status(void **state)
{
    (void)state;
    aom_error error;
    rig_output output;
    assert_ok(rig_run(RIG_ARGV("/bin/sh", "-c", "echo out; echo err >&2; exit 3"), PATIENCE,
                      &output, &error));
    assert_int_equal(output.status, 3);
    assert_string_equal(output.out, "out\n");
    assert_string_equal(output.err, "err\n");
    rig_output_free(&output);

    assert_int_equal(rig_run(RIG_ARGV("/bin/sleep", "60"), AOM_MS, &output, &error), ETIMEDOUT);
    assert_int_equal(rig_run(RIG_ARGV("aomatmul-absent"), PATIENCE, &output, &error), ENOENT);
    assert_contains(error.message, "aomatmul-absent");
}

static void a_process_can_be_stopped(void **state)
{
    aom_error error;
    rig_process process;
    assert_ok(rig_process_start(&process, RIG_ARGV("/bin/sleep", "60"), path_in(*state, "log").text,
                                &error));
    assert_false(rig_process_wait(&process, 0));
    assert_int_equal(rig_process_stop(&process), 128 + SIGTERM);
    assert_true(rig_process_wait(&process, 0));
}

static bool is_gone(const rig_scratch *scratch)
{
    return access(scratch->files, F_OK) != 0 && access(scratch->streams, F_OK) != 0;
}

static void scratch_is_removed_with_its_files(void **state)
{
    (void)state;
    aom_error error;
    rig_scratch scratch;
    assert_ok(rig_scratch_create(&scratch, 0, &error));
    write_file(rig_scratch_file(&scratch, "a").text, "a", 1);
    write_file(path_in(scratch.streams, "b").text, "b", 1);
    rig_scratch before = scratch;
    rig_scratch_remove(&scratch);
    assert_true(is_gone(&before));

    assert_int_equal(rig_scratch_create(&scratch, SIZE_MAX / 2, &error), ENOSPC);
    assert_contains(error.message, "TMPDIR");
}

static void scratch_is_removed_when_its_owner_is_killed(void **state)
{
    (void)state;
    int ends[2];
    rig_scratch scratch;
    assert_int_equal(pipe(ends), 0);
    pid_t owner = fork();
    if (owner == 0) {
        if (rig_scratch_create(&scratch, 0, NULL) == 0 &&
            write(ends[1], &scratch, sizeof scratch) > 0)
            raise(SIGKILL);
        _exit(1);
    }
    close(ends[1]);
    assert_int_equal(waitpid(owner, NULL, 0), owner);
    assert_int_equal(read(ends[0], &scratch, sizeof scratch), sizeof scratch);
    close(ends[0]);
    for (int64_t deadline = aom_now() + PATIENCE; !is_gone(&scratch) && aom_now() < deadline;)
        aom_sleep(AOM_MS);
    assert_true(is_gone(&scratch));
}

static void a_camera_takes_only_the_answer_to_its_frame(void **state)
{
    for (int spin = 0; spin < 2; spin++) {
        aom_error error;
        aom_stream_spec spec = {.type = AOM_FLOAT32, .shape = {1, {2}}, .replace = true};
        aom_stream *mirror;
        rig_camera camera;
        assert_ok(aom_stream_create(*state, "dm", &spec, &mirror, &error));
        assert_ok(rig_camera_create(&camera, *state, "wfs", AOM_FLOAT32, &spec.shape, &error));
        camera.spin = spin;
        assert_ok(rig_camera_watch(&camera, *state, "dm", &error));

        float pixels[] = {1, 2}, stale[] = {3, 4}, fresh[] = {5, 6}, command[2];
        rig_camera_send(&camera, pixels);
        rig_camera_send(&camera, pixels);
        assert_int_equal(camera.count, 2);
        assert_ok(aom_stream_write(mirror, stale, &(aom_trigger){.count = 1}, &error));
        assert_int_equal(rig_camera_await(&camera, AOM_MS, command, NULL, &error), ETIMEDOUT);

        rig_answer answer;
        assert_ok(aom_stream_write(mirror, fresh, &(aom_trigger){.count = 2}, &error));
        assert_ok(rig_camera_await(&camera, PATIENCE, command, &answer, &error));
        assert_memory_equal(command, fresh, sizeof fresh);
        assert_true(answer.count == 2 && answer.seen > camera.sent);
        rig_camera_close(&camera);
        aom_stream_close(mirror);
    }
}

static void the_truth_is_the_product(void **state)
{
    (void)state;
    const float values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, frame[] = {2, 1, 0};
    aom_matrix_view matrix = rig_matrix(values, 2, 3);
    double truth[2];
    rig_product(&matrix, frame, (const float[]){1, 1, 2}, truth);
    assert_true(truth[0] == -5 && truth[1] == -8);
    assert_true(rig_dot(values, values, COUNT(values)) == 385);

    assert_true(rig_relative_error((const float[]){3, 9}, (const double[]){3, 4}, 2) == 1);
    assert_true(isinf(rig_relative_error((const float[]){NAN}, (const double[]){1}, 1)));
    assert_true(isinf(rig_relative_error((const float[]){1}, (const double[]){0}, 1)));
}

static void neighbouring_seeds_give_unrelated_uniform_values(void **state)
{
    (void)state;
    static float a[40000], b[COUNT(a)];
    size_t count = COUNT(a);
    rig_random_fill(7, a, count);
    rig_random_fill(7, b, count);
    assert_memory_equal(a, b, sizeof a);
    assert_true(fabs(rig_dot(a, a, count) / (double)count - 1.0 / 3) < 0.01);
    assert_true(fabs(rig_dot(a, a + 1, count - 1)) / (double)count < 0.01);
    rig_random_fill(8, b, count);
    assert_true(fabs(rig_dot(a, b, count)) / (double)count < 0.01);
}

static void percentiles_are_samples(void **state)
{
    (void)state;
    int64_t samples[2000];
    for (size_t i = 0; i < COUNT(samples); i++)
        samples[i] = (int64_t)(COUNT(samples) - i) * AOM_US;
    rig_latency all = rig_latency_of(samples, COUNT(samples)), one = rig_latency_of(samples, 1);
    assert_true(all.min == 1 && all.p50 == 1000 && all.p99 == 1980);
    assert_true(all.p999 == 1998 && all.max == 2000);
    assert_true(one.p50 == 1 && one.max == 1);
}

static void each_core_is_chosen_once(void **state)
{
    (void)state;
    int allowed[CPU_SETSIZE], chosen[CPU_SETSIZE + 1];
    size_t count = (size_t)aom_thread_cores(allowed, CPU_SETSIZE);
    chosen[0] = allowed[count - 1];
    assert_true(rig_cores_choose(chosen, 1, count));
    assert_int_equal(chosen[0], allowed[count - 1]);
    for (size_t i = 0; i < count; i++) {
        int times = 0;
        for (size_t j = 0; j < count; j++)
            times += chosen[j] == allowed[i];
        assert_int_equal(times, 1);
    }
    assert_false(rig_cores_choose(chosen, 0, count + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_gives_both_outputs_and_the_status),
        scratch_test(a_process_can_be_stopped),
        cmocka_unit_test(scratch_is_removed_with_its_files),
        cmocka_unit_test(scratch_is_removed_when_its_owner_is_killed),
        scratch_test(a_camera_takes_only_the_answer_to_its_frame),
        cmocka_unit_test(the_truth_is_the_product),
        cmocka_unit_test(neighbouring_seeds_give_unrelated_uniform_values),
        cmocka_unit_test(percentiles_are_samples),
        cmocka_unit_test(each_core_is_chosen_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

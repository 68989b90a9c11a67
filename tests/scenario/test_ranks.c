/* One loop over real ranks on this host, by shared memory and by TCP. */
#include <glob.h>
#include <string.h>

#include "support/trial.h"

static const ranked two = {{"simd", "cpu"}, {2, false}}, three = {{"simd", "cpu"}, {3, false}},
                    two_by_tcp = {{"simd", "cpu"}, {2, true}},
                    three_by_tcp = {{"simd", "cpu"}, {3, true}},
                    three_with_blas = {{"blas", "cpu"}, {3, false}};

/* With semptr3, each row has its own partition's times. */
static void the_five_semaphores_and_the_times_hold(void **state)
{
    scene *self = *state;
    backend_require(self);
    client *ho = scene_add(self, "ho", 40, 300);
    client_keys(ho, "devices = [\"cpu\", \"rank1:cpu\", \"rank2:cpu\"]; rank_deadline = 10;"
                    "handshake = { start = \"sync\"; gate = true; gate_timeout = 600; };");
    scene_start(self);
    for (uint64_t frame = 0; frame < 20; frame++) {
        client_send_random(ho);
        client_post(ho, AOM_SEMPTR_START);
        client_await(ho, AOM_SEMPTR_TAKEN);
        client_await(ho, AOM_SEMPTR_MULTIPLIED);
        assert_int_equal(aom_stream_count(ho->camera.output), frame);
        client_post(ho, AOM_SEMPTR_GATE);
        aom_sync_row loop = client_await_end(ho);
        assert_int_equal(loop.outcome, AOM_PUBLISHED);
        client_expect(ho);
        for (size_t row = 1; row <= 3; row++) {
            const aom_sync_row part = client_row(ho, row);
            assert_in_range(part.time[0], loop.time[0], part.time[1]);
            assert_in_range(part.time[1], part.time[0], loop.time[1]);
            assert_in_range(part.time[2], part.time[1], loop.time[2]);
        }
    }
}

static void only_rank_0_needs_a_file(void **state)
{
    scene *self = *state;
    aom_error error;
    aom_path_text daemon;
    backend_require(self);
    client *ho = scene_add(self, "ho", 7, 33);
    client_keys(ho, "devices = [\"rank1:cpu\"]; rank_deadline = 10;");
    scene_configure(self);
    assert_ok(rig_program_find("aomatmuld", &daemon, &error));
    rig_command command;
    const char *const *both = RIG_ARGV(daemon.text, "-c", self->daemon.config.text, ":", "-n", "1",
                                       "--wdir", "/", daemon.text, "-c", "absent.conf");
    assert_ok(rig_ranks_command((rig_ranks){.count = 1}, both, &command, &error));
    assert_ok(
        rig_process_start(&self->daemon.process, command.argv, self->daemon.log.text, &error));
    scene_await_log(self, "is ready");
    scene_join(self, ho);
    client_exchange(ho);
}

static bool is_asleep(pid_t process, const char *thread)
{
    glob_t threads;
    bool asleep = false;
    assert_int_equal(
        glob(aom_path_format("/proc/%d/task/*/status", process).text, 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char *status = rig_read_text(threads.gl_pathv[i]);
        asleep |= status && strstr(status, thread) && strstr(status, "State:\tS");
        free(status);
    }
    globfree(&threads);
    return asleep;
}

/* A thread that spins is never seen asleep several times in a row. */
static void a_worker_sleeps_once_frames_stop(void **state)
{
    scene *self = *state;
    backend_require(self);
    client *ho = scene_add(self, "ho", 7, 33);
    client_keys(ho, "devices = [\"rank1:cpu\"]; rank_deadline = 10;");
    scene_start(self);
    client_exchange(ho);
    pid_t worker = rig_daemon_pid(&self->daemon, 1);
    int64_t deadline = aom_now() + PATIENCE;
    for (int times = 0; times < 5; aom_sleep(3 * AOM_MS)) {
        times = is_asleep(worker, "Name:\tpartition") ? times + 1 : 0;
        assert_true(aom_now() < deadline);
    }
    client_exchange(ho);
}

static void without_mpirun_no_mpi_is_loaded(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 7, 33);
    client_keys(ho, "devices = [\"rank0:cpu\", \"cpu\"];");
    scene_start(self);
    client_exchange(ho);
    char *maps = rig_read_text(aom_path_format("/proc/%d/maps", self->daemon.process.pid).text);
    assert_contains(maps, "libc.so");
    assert_null(strstr(maps, "libmpi"));
    assert_null(strstr(maps, "libaomatmul-mpi"));
    free(maps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ranked_test(commands_have_the_bits_of_one_host, two),
        ranked_test(commands_have_the_bits_of_one_host, three_by_tcp),
        ranked_test(commands_have_the_bits_of_one_host, three_with_blas),
        ranked_test(specula_matches_float64, three),
        ranked_test(ao3k_matches_float64, two_by_tcp),
        ranked_test(matrices_are_loaded_under_frames, two),
        ranked_test(matrices_are_loaded_under_frames, three),
        ranked_test(matrices_are_loaded_under_frames, two_by_tcp),
        ranked_test(matrices_are_loaded_under_frames, three_by_tcp),
        ranked_test(a_thousand_swaps_mix_nothing, three),
        ranked_test(all_stages_agree_on_any_partitions, three),
        ranked_test(large_projections_agree_on_any_partitions, three_by_tcp),
        ranked_test(sliced_readouts_agree, two),
        ranked_test(sigterm_stops_it_under_frames, three),
        ranked_test(sigterm_stops_it_under_frames, two_by_tcp),
        ranked_test(the_five_semaphores_and_the_times_hold, three),
        ranked_test(only_rank_0_needs_a_file, two),
        ranked_test(a_worker_sleeps_once_frames_stop, two),
        scene_test(without_mpirun_no_mpi_is_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

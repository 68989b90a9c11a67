/* Real ranks that stall, die, fail or are told to stop. */
#include <signal.h>
#include <unistd.h>

#include "support/daemon_checks.h"
#include "support/inquiry.h"
#include "support/mock.h"
#include "support/tuning.h"
#include "support/twin.h"

static const ranked two = {{"simd", "cpu"}, {2, false}}, three = {{"simd", "cpu"}, {3, false}},
                    two_by_tcp = {{"simd", "cpu"}, {2, true}},
                    three_by_tcp = {{"simd", "cpu"}, {3, true}};

static int last_rank(const scene *self)
{
    return self->daemon.ranks.count - 1;
}

/* Columns, so that a missing rank would give a partial sum. */
static void spread(const scene *self, client *loop)
{
    client_keys(loop, "split = \"columns\"; devices = [\"cpu\", \"rank1:cpu\"%s];",
                last_rank(self) > 1 ? ", \"rank2:cpu\"" : "");
}

static client *start(scene *self, const char *keys)
{
    backend_require(self);
    client *ho = scene_add(self, "ho", 11, 60);
    spread(self, ho);
    client_keys(ho, "%s", keys);
    scene_start(self);
    return ho;
}

/* On a busy host any frame may be late. One that is not must be right. */
static void exchange(client *ho)
{
    aom_outcome outcome = AOM_LATE;
    for (int64_t deadline = aom_now() + PATIENCE; outcome == AOM_LATE && aom_now() < deadline;) {
        client_send_random(ho);
        outcome = (aom_outcome)client_await_end(ho).outcome;
    }
    assert_int_equal(outcome, AOM_PUBLISHED);
    client_expect(ho);
}

static void send_late(client *ho)
{
    uint64_t before = aom_stream_count(ho->camera.output);
    client_drain(ho, AOM_SEMPTR_MULTIPLIED);
    client_send_random(ho);
    assert_int_equal(client_await_end(ho).outcome, AOM_LATE);
    assert_int_equal(aom_stream_count(ho->camera.output), before);
}

static void assert_flat(client *ho)
{
    aom_error error;
    assert_ok(aom_stream_read(ho->camera.output, ho->command, NULL, PATIENCE, &error));
    for (size_t i = 0; i < ho->rows; i++)
        assert_true(ho->command[i] == 0);
}

static void a_stopped_rank_costs_frames_and_holds_the_mirror(void **state)
{
    scene *self = *state;
    client *ho = start(self, "");
    assert_status(self, ho, "settings/rank_deadline", "1.0");
    exchange(ho);
    int64_t missed = scene_number(self, ho, "missed");
    scene_signal(self, last_rank(self), SIGSTOP);
    for (int frame = 0; frame < 5; frame++) {
        send_late(ho);
        assert_int_equal(client_drain(ho, AOM_SEMPTR_MULTIPLIED), 0);
    }
    assert_int_equal(scene_number(self, ho, "missed"), missed + 5);
    assert_int_equal(scene_number(self, ho, "late"), missed + 5);
    assert_int_equal(scene_number(self, ho, "rejected"), 0);
    aom_path_text culprit =
        aom_path_format("on rank%d:cpu has missed its deadline", last_rank(self));
    scene_await_reason(self, ho, "closed", culprit.text);
    scene_await_log(self, culprit.text);
    assert_contains(scene_ctl(self, 0, "status").out, "deadlines missed");

    scene_signal(self, last_rank(self), SIGCONT);
    for (int frame = 0; frame < 5; frame++)
        exchange(ho);
    inquire_until(self, ho, "reason", NULL);
    scene_stop(self);
}

static void a_matrix_for_a_stopped_rank_is_refused_and_the_old_one_stays(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = start(self, "");
    aom_path_text other = rig_scratch_file(&self->scratch, "other.npy");
    assert_ok(rig_write_floats(other.text, (float[11 * 60]){1}, 11, 60, &error));
    scene_signal(self, 2, SIGSTOP);
    assert_contains(scene_ctl(self, 1, "load-matrix", "ho", other.text).err,
                    "rank 2: it has not answered");
    scene_signal(self, 2, SIGCONT);
    exchange(ho);
    assert_int_equal(scene_number(self, ho, "matrix.generation"), 1);
    client_draw_matrix(ho, other.text);
    scene_ctl(self, 0, "load-matrix", "ho", other.text);
    exchange(ho);
}

static void late_frames_count_towards_a_trip(void **state)
{
    scene *self = *state;
    client *ho = start(self, "rank_deadline = 0.05; trip = { rejected = 3; };");
    scene_signal(self, 1, SIGSTOP);
    for (int frame = 0; frame < 3; frame++)
        send_late(ho);
    scene_await_reason(self, ho, "open", "trip.rejected");
}

/* Were the ramp to wait for the frame, both would end together. */
static void the_operator_and_a_ramp_do_not_wait_for_a_rank(void **state)
{
    scene *self = *state;
    client *ho = start(self, "rank_deadline = 10; ramp_time = 0.3;");
    exchange(ho);
    scene_signal(self, 1, SIGSTOP);
    client_drain(ho, AOM_SEMPTR_TAKEN);
    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_TAKEN);
    scene_ctl(self, 0, "zero", "ho");
    assert_flat(ho);
    assert_true(aom_stream_count(ho->camera.output) > 3);
    scene_signal(self, 1, SIGCONT);
    assert_int_equal(client_await_end(ho).outcome, AOM_OPEN);
    assert_flat(ho);
}

static void a_followed_matrix_arrives_once_its_rank_is_back(void **state)
{
    scene *self = *state;
    backend_require(self);
    tuning now, next;
    client *ho = tuning_add(self, "ho", &now);
    tuning_write(&now, ho, AOM_KEY_MATRIX, "cm");
    ho->matrix_file = aom_path_format("stream:cm");
    spread(self, ho);
    client_keys(ho, "rank_deadline = 10;");
    scene_start(self);
    next = now;
    tuning_draw(&next, ho, AOM_KEY_MATRIX);
    scene_signal(self, 1, SIGSTOP);
    tuning_write(&next, ho, AOM_KEY_MATRIX, "cm");
    inquire_until(self, ho, "following/matrix/error", "has not answered");
    scene_signal(self, 1, SIGCONT);
    tuning_await(ho, &now, &next);
}

static void a_measurement_names_the_rank_that_it_waits_for(void **state)
{
    scene *self = *state;
    client *ho = start(self, "rank_deadline = 0.05;");
    scene_signal(self, 1, SIGSTOP);
    send_late(ho);
    scene_await_reason(self, ho, "closed", "deadline");
    assert_contains(scene_ctl(self, 1, "take-reference", "ho", "--timeout", "0.2").err,
                    "rank1:cpu has missed");
}

static void send_late_to_both(twin *ho)
{
    send_late(ho->loop);
    model_skip(&ho->model);
    twin_compare(ho);
}

/* The projection, its inverse and the response are all large enough to be on the ranks too. */
static void a_whole_loop_goes_on_from_where_it_was_held(void **state)
{
    scene *self = *state;
    backend_require(self);
    twin *ho = twin_add(self, "ho", 130, 54, 2500);
    model_fill(&ho->model, MODEL_GAIN, 0.3);
    twin_draw(ho, MODEL_PROJECTION, -0.1, 0.1);
    twin_draw(ho, MODEL_RESPONSE, -0.01, 0.01);
    ho->model.delay = 2;
    spread(self, ho->loop);
    client_keys(ho->loop, "rank_deadline = 3;");
    twin_start(ho, "closed");
    twin_run(ho, 10);
    scene_signal(self, 1, SIGSTOP);
    for (int frame = 0; frame < 3; frame++)
        send_late_to_both(ho);

    /* The state cannot be fitted to the mirror yet, and must be before it is used. */
    twin_open_loop(ho);
    twin_close_loop(ho);
    send_late_to_both(ho);
    scene_signal(self, 1, SIGCONT);
    for (bool late = true; late;) {
        client_send_random(ho->loop);
        late = client_await_end(ho->loop).outcome == AOM_LATE;
        if (late)
            model_skip(&ho->model);
        else
            assert_int_equal(model_frame(&ho->model, ho->loop->frame), AOM_PUBLISHED);
        twin_compare(ho);
    }
    twin_run(ho, 10);
    twin_free(ho);
}

typedef struct processes {
    pid_t rank[3];
} processes;

static processes processes_of(const scene *self)
{
    processes all = {{0}};
    for (int rank = 0; rank <= last_rank(self); rank++)
        assert_true((all.rank[rank] = rig_daemon_pid(&self->daemon, rank)) > 0);
    return all;
}

/* Returns mpirun's status. */
static int await_end_of(scene *self, processes all)
{
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    int64_t deadline = aom_now() + PATIENCE;
    for (int rank = 0; rank <= last_rank(self); rank++)
        while (access(aom_path_format("/proc/%d/exe", all.rank[rank]).text, F_OK) == 0) {
            assert_true(aom_now() < deadline);
            aom_sleep(AOM_MS);
        }
    return self->daemon.process.status;
}

static void check_kill(scene *self, int victim)
{
    client *ho = start(self, "on_stop = \"ramp\";");
    exchange(ho);
    uint64_t published = aom_stream_count(ho->camera.output);
    processes all = processes_of(self);
    scene_signal(self, victim, SIGSTOP);
    client_send_random(ho);
    scene_signal(self, victim, SIGKILL);
    assert_int_not_equal(await_end_of(self, all), 0);
    assert_int_equal(aom_stream_count(ho->camera.output), published);

    client_keys(ho, "start_open = true;");
    scene_launch(self);
    scene_await_state(self, ho, "open");
    scene_ctl(self, 0, "close-loop", "ho");
    scene_join(self, ho);
    exchange(ho);
}

static void a_killed_worker_ends_the_job_which_can_start_again(void **state)
{
    check_kill(*state, last_rank(*state));
}

static void so_does_a_killed_rank_0(void **state)
{
    check_kill(*state, 0);
}

static void a_silent_rank_is_a_failed_device(void **state)
{
    scene *self = *state;
    client *ho = start(self, "on_stop = \"ramp\";");
    exchange(ho);
    processes all = processes_of(self);
    scene_signal(self, 1, SIGSTOP);
    scene_await_log(self, "rank 1 is lost");
    assert_int_not_equal(await_end_of(self, all), 0);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
    scene_launch(self);
    scene_await_reason(self, ho, "open", "its rank is lost");
}

static client *start_ramping(scene *self)
{
    client *ho = start(self, "on_stop = \"ramp\"; ramp_time = 3;");
    exchange(ho);
    return ho;
}

static void a_workers_sigterm_stops_every_rank(void **state)
{
    scene *self = *state;
    client *ho = start_ramping(self);
    processes all = processes_of(self);
    scene_signal(self, last_rank(self), SIGTERM);
    await_end_of(self, all);
    scene_await_exit(self, 0);
    scene_await_log(self, "has been told to stop");
    assert_flat(ho);
}

static void so_does_one_for_mpirun(void **state)
{
    scene *self = *state;
    exchange(start(self, ""));
    processes all = processes_of(self);
    rig_process_signal(&self->daemon.process, SIGTERM);
    await_end_of(self, all);
}

static void the_stop_option_waits_for_the_ramp(void **state)
{
    scene *self = *state;
    client *ho = start_ramping(self);
    const char *const *stop = RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--stop");
    run_expecting(0, stop);
    assert_flat(ho);
    scene_await_exit(self, 0);
    run_expecting(0, stop);
}

static void a_stop_ramps_while_a_rank_is_stalled(void **state)
{
    scene *self = *state;
    client *ho = start(self, "on_stop = \"ramp\"; rank_deadline = 10;");
    exchange(ho);
    processes all = processes_of(self);
    scene_signal(self, 1, SIGSTOP);
    client_drain(ho, AOM_SEMPTR_TAKEN);
    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_TAKEN);
    scene_signal(self, 0, SIGTERM);
    await_end_of(self, all);
    assert_flat(ho);
}

static void a_workers_device_fails_as_a_local_one_does(void **state)
{
    scene *self = *state;
    backend_require(self);
    card_panel *card = mock_card(&self->scratch, &(card_panel){.room = 1});
    client *ho = scene_add(self, "ho", 6, 21);
    client_keys(ho,
                "devices = [\"cpu\", \"rank1:cuda:0\"]; weights = [1.0, 1.0]; rank_deadline = 10;");
    scene_launch_with(self, RIG_ARGV("card", "driver"));
    scene_join(self, ho);
    exchange(ho);
    assert_contains(scene_ctl(self, 1, "load-matrix", "ho", ho->matrix_file.text).err,
                    "rank 1: GPU memory: out of memory");
    exchange(ho);

    card->mood = CARD_FAILING;
    client_send_random(ho);
    assert_int_equal(client_await_end(ho).outcome, AOM_DEVICE_FAILED);
    scene_await_log(self, "partition 1 on rank1:cuda:0 failed");
    scene_await_exit(self, 1);
    assert_int_equal(aom_stream_count(ho->camera.output), 2);
    card->mood = CARD_WORKING;
    card->used = 0;
    scene_launch_with(self, RIG_ARGV("card", "driver"));
    scene_await_reason(self, ho, "open", "rank1:cuda:0 failed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ranked_test(a_stopped_rank_costs_frames_and_holds_the_mirror, two),
        ranked_test(a_stopped_rank_costs_frames_and_holds_the_mirror, three),
        ranked_test(a_stopped_rank_costs_frames_and_holds_the_mirror, two_by_tcp),
        ranked_test(a_stopped_rank_costs_frames_and_holds_the_mirror, three_by_tcp),
        ranked_test(a_matrix_for_a_stopped_rank_is_refused_and_the_old_one_stays, three),
        ranked_test(late_frames_count_towards_a_trip, two),
        ranked_test(the_operator_and_a_ramp_do_not_wait_for_a_rank, two),
        ranked_test(a_followed_matrix_arrives_once_its_rank_is_back, two),
        ranked_test(a_measurement_names_the_rank_that_it_waits_for, two),
        ranked_test(a_silent_rank_is_a_failed_device, two),
        ranked_test(a_whole_loop_goes_on_from_where_it_was_held, two),
        ranked_test(a_killed_worker_ends_the_job_which_can_start_again, two),
        ranked_test(a_killed_worker_ends_the_job_which_can_start_again, three),
        ranked_test(a_killed_worker_ends_the_job_which_can_start_again, two_by_tcp),
        ranked_test(a_killed_worker_ends_the_job_which_can_start_again, three_by_tcp),
        ranked_test(so_does_a_killed_rank_0, three),
        ranked_test(a_workers_sigterm_stops_every_rank, three),
        ranked_test(so_does_one_for_mpirun, three_by_tcp),
        ranked_test(the_stop_option_waits_for_the_ramp, two),
        ranked_test(a_stop_ramps_while_a_rank_is_stalled, two),
        ranked_test(a_workers_device_fails_as_a_local_one_does, two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

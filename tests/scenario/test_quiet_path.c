/* The real daemon's frame threads never allocate and, while they spin, make no system call but to
 * wake a sleeper.
 *
 * A thread may sleep once it has had no frame for AOM_SPIN_TIME, and a busy host can hold up the
 * camera for that long. So a sleep counts only in a brisk frame: one that ended within that time of
 * the sending of the frame before it. Everything else counts in every frame. */
#include <errno.h>
#include <sys/syscall.h>

#include "base/thread.h"
#include "multiplier/stages.h"
#include "support/background.h"
#include "support/tracer.h"

enum {
    MODES = 24,
    PIXELS = 160,
    ACTUATORS = 40,
    BRISK_FRAMES = 100,
};

typedef struct watch {
    scene *scene;
    client *loop;
    tracer tracer;
    trace seen;
    unsigned frames, brisk;
    int64_t sent;
    bool unanswered;
} watch;

static client *add_loop(scene *self)
{
    return scene_add(self, "ho", MODES, PIXELS);
}

static void launch(scene *self, const char *fault)
{
    setenv("PLANT", fault ? fault : "", 1);
    scene_launch_with(self, RIG_ARGV("spy", fault ? "plant" : NULL));
    scene_join(self, &self->clients[0]);
}

static watch begin(scene *self, size_t partitions, const char *fault)
{
    if ((size_t)aom_thread_cores(NULL, 0) < partitions)
        skip_because("too few cores for every partition to spin");
    launch(self, fault);
    watch it = {.scene = self, .loop = &self->clients[0]};
    int code = tracer_attach(&it.tracer, self->daemon.process.pid, it.loop->name);
    if (code == 0)
        code = tracer_attach(&it.tracer, self->daemon.process.pid, "partition");
    size_t threads = it.tracer.count;
    if (code != 0 || threads != partitions)
        tracer_detach(&it.tracer);
    if (code == EPERM || code == ENOSYS || code == EIO || code == EINVAL)
        skip_because("this host does not let a parent trace its child's system calls");
    assert_int_equal(code, 0);
    assert_int_equal(threads, partitions);
    return it;
}

static void run_frame(watch *it)
{
    unsigned sleeps = it->seen.sleeps;
    int64_t before = it->sent;
    for (size_t i = 0; i < PIXELS; i++)
        it->loop->frame[i] = 1 + random_next(&it->loop->seed) % 1000;
    it->sent = aom_now();
    client_send(it->loop);
    do {
        tracer_poll(&it->tracer, &it->seen);
        it->unanswered = aom_now() > it->sent + PATIENCE;
    } while (!it->unanswered &&
             aom_stream_sem_wait(it->loop->sync, AOM_SEMPTR_ENDED, 0, 100 * AOM_US) != 0);
    if (it->frames++ > 0 && aom_now() - before < AOM_SPIN_TIME)
        it->brisk++;
    else
        it->seen.sleeps = sleeps;
}

/* Until enough frames have been brisk, and the scene's other program has ended. */
static void run_frames(watch *it)
{
    int64_t deadline = aom_now() + PATIENCE;
    while (!it->unanswered && it->seen.clock_reads == 0 && aom_now() < deadline &&
           (it->brisk < BRISK_FRAMES || !rig_process_wait(&it->scene->other, 0)))
        run_frame(it);
}

static trace end(watch *it)
{
    run_frames(it);
    tracer_detach(&it->tracer);
    if (it->seen.clock_reads > 0)
        skip_because("this host's clock cannot be read without a system call");
    assert_false(it->unanswered);
    assert_int_equal(scene_number(it->scene, it->loop, "frames"), it->frames);
    if (it->brisk == 0)
        skip_because("this host is too busy to keep a loop spinning");
    return it->seen;
}

static void expect_quiet(watch *it)
{
    trace seen = end(it);
    if (seen.allocations + seen.sleeps + seen.others > 0)
        fail_because("%u frames: %u uses of the allocator, %u sleeps, %u other calls (last: %ld)",
                     it->frames, seen.allocations, seen.sleeps, seen.others, seen.other);
}

static void the_plain_loop_is_quiet(void **state)
{
    add_loop(*state);
    watch it = begin(*state, 1, NULL);
    expect_quiet(&it);
}

static void the_whole_modal_loop_is_quiet(void **state)
{
    client *loop = scene_add_bare(*state, "ho", MODES, PIXELS);
    client_create_input(loop, AOM_UINT16, SHAPE(1, PIXELS));
    client_create_output(loop, SHAPE(1, ACTUATORS));
    float mask[PIXELS], projection[ACTUATORS * MODES];
    for (size_t i = 0; i < PIXELS; i++)
        mask[i] = i % 7 != 0 ? 1 : 0;
    random_fill(&loop->seed, projection, COUNT(projection));
    client_save(loop, "mask.npy", AOM_FLOAT32, SHAPE(1, PIXELS), mask);
    client_save(loop, "modes.npy", AOM_FLOAT32, SHAPE(ACTUATORS, MODES), projection);
    client_keys(loop, "dark = 0.5; flat = 1.1; mask = \"mask.npy\"; normalize = true; "
                      "reference = 1; projection = \"modes.npy\"; start_open = false; "
                      "max_gap = 1000; filter = { gain = 0.4; mult = 0.99; limit = 1; }; "
                      "clip = { min = -0.01; max = 0.01; };");
    watch it = begin(*state, 1, NULL);
    expect_quiet(&it);
    assert_true(scene_number(*state, loop, "clipped.frames") > 0);
}

static void two_partitions_are_quiet(void **state)
{
    client_keys(add_loop(*state), "devices = [\"cpu\", \"cpu\"];");
    watch it = begin(*state, 2, NULL);
    expect_quiet(&it);
}

/* A kernel that has rested is launched again, by a call that is the driver's business. */
static void the_resident_kernel_is_quiet(void **state)
{
    gpu_require();
    client_keys(add_loop(*state), "devices = [\"cuda:0\"];");
    watch it = begin(*state, 1, NULL);
    run_frame(&it);
    it.seen = (trace){0};
    expect_quiet(&it);
}

static void a_loop_that_is_being_recorded_is_quiet(void **state)
{
    scene *self = *state;
    add_loop(self);
    aom_path_text file = rig_scratch_file(&self->scratch, "run.fits");
    watch it = begin(self, 1, NULL);
    background_ctl(self, "record", "ho", file.text, "--frames", "200");
    expect_quiet(&it);
    background_end(self, 0);
}

static void a_loop_whose_matrix_is_being_replaced_is_quiet(void **state)
{
    scene *self = *state;
    client *loop = add_loop(self);
    aom_path_text file = rig_scratch_file(&self->scratch, "next.npy");
    client_draw_matrix(loop, file.text);
    watch it = begin(self, 1, NULL);
    background_ctl(self, "load-matrix", "ho", file.text);
    run_frames(&it);
    run_frame(&it);
    expect_quiet(&it);
    background_end(self, 0);
    assert_int_equal(client_row(loop, 0).generation, 2);
}

static void a_pause_of_the_camera_is_no_fault(void **state)
{
    add_loop(*state);
    watch it = begin(*state, 1, NULL);
    run_frame(&it);
    trace pause = {0};
    for (int64_t deadline = aom_now() + PATIENCE; pause.sleeps < 3 && aom_now() < deadline;) {
        tracer_poll(&it.tracer, &pause);
        aom_sleep(AOM_MS);
    }
    expect_quiet(&it);
    assert_true(pause.sleeps >= 3);
}

static trace trace_with(scene *self, const char *fault)
{
    add_loop(self);
    watch it = begin(self, 1, fault);
    return end(&it);
}

static void a_planted_allocation_is_caught(void **state)
{
    assert_true(trace_with(*state, "allocation").allocations > 0);
}

static void a_planted_system_call_is_caught(void **state)
{
    assert_int_equal(trace_with(*state, "call").other, SYS_getuid);
}

static void a_planted_sleep_is_caught(void **state)
{
    assert_true(trace_with(*state, "sleep").sleeps > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(the_plain_loop_is_quiet),
        scene_test(the_whole_modal_loop_is_quiet),
        scene_test(two_partitions_are_quiet),
        scene_test(the_resident_kernel_is_quiet),
        scene_test(a_loop_that_is_being_recorded_is_quiet),
        scene_test(a_loop_whose_matrix_is_being_replaced_is_quiet),
        scene_test(a_pause_of_the_camera_is_no_fault),
        scene_test(a_planted_allocation_is_caught),
        scene_test(a_planted_system_call_is_caught),
        scene_test(a_planted_sleep_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

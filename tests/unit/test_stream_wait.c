/* Claiming semaphores, and waiting on them across processes. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "stream/handle.h"
#include "support/raw_stream.h"

static const uint16_t blank[35];

static void each_handle_gets_a_semaphore_of_its_own(void **state)
{
    /* The table of readers is misaligned in the second. */
    const char *versions[] = {"2.00", "1.04"};
    for (size_t v = 0; v < COUNT(versions); v++) {
        aom_error error;
        int index;
        raw_stream raw =
            raw_create(*state, "s", (raw_recipe){.version = versions[v], .semaphores = 4});
        aom_stream *a = must_open(*state, "s"), *b = must_open(*state, "s");
        /* Process 1 is alive, whether or not we may signal it. No process has the other PID. */
        raw_put(&raw, raw.readers, 4, 1);
        raw_put(&raw, raw.readers + 4, 4, 2000000002);
        assert_ok(aom_stream_write(a, blank, NULL, &error));

        assert_int_equal(must_claim(a, 2), 2);
        assert_int_equal(aom_stream_sem_drain(a, 2), 0);
        assert_int_equal(must_claim(b, 2), 1);
        assert_int_equal(must_claim(b, 99), 3);
        assert_int_equal(raw_get(&raw, raw.readers + 8, 4), getpid());
        assert_int_equal(aom_stream_claim(a, -1, &index, &error), EBUSY);
        assert_contains(error.message, "all 4 semaphores");

        raw_put(&raw, raw.readers + 12, 4, 1);
        assert_true(aom_stream_holds_claim(b, 1));
        assert_false(aom_stream_holds_claim(b, 2) || aom_stream_holds_claim(b, 3));
        aom_stream_close(b);
        assert_int_equal(raw_get(&raw, raw.readers + 4, 4), 0);
        assert_int_equal(raw_get(&raw, raw.readers + 12, 4), 1);
        assert_int_equal(must_claim(a, -1), 1);
        aom_stream_close(a);
        raw_close(&raw);
    }
}

static void racing_readers_get_different_semaphores(void **state)
{
    raw_stream raw = raw_create(*state, "s", (raw_recipe){0});
    aom_stream *stream = must_open(*state, "s"), *own;
    pid_t readers[8];
    for (size_t i = 0; i < COUNT(readers); i++) {
        int index;
        readers[i] = fork();
        if (readers[i] == 0)
            _exit(aom_stream_open(*state, "s", &own, NULL) ||
                  aom_stream_claim(own, 0, &index, NULL));
    }
    /* An exited child keeps its PID, and so its claim, until it is reaped. */
    siginfo_t exited;
    for (size_t i = 0; i < COUNT(readers); i++)
        assert_int_equal(waitid(P_PID, (id_t)readers[i], &exited, WEXITED | WNOWAIT), 0);
    assert_int_equal(must_claim(stream, -1), 8);
    for (size_t i = 0; i < COUNT(readers); i++)
        must_succeed(readers[i]);
    assert_int_equal(must_claim(stream, -1), 0);
    aom_stream_close(stream);
    raw_close(&raw);
}

static void reserved_semaphores_are_posted_only_by_hand(void **state)
{
    aom_error error;
    aom_stream *daemon = must_create(*state, "s", (aom_stream_spec){AOM_UINT8, .shape = {1, {1}}});
    aom_stream *client = must_open(*state, "s");
    assert_ok(aom_stream_sem_reserve(daemon, 1, &error));
    assert_int_equal(aom_stream_sem_reserve(client, 1, &error), EBUSY);
    assert_int_equal(aom_stream_sem_reserve(client, 10, &error), EINVAL);
    assert_ok(aom_stream_write(daemon, blank, NULL, &error));
    assert_int_equal(aom_stream_sem_wait(client, 0, 0, 0), 0);
    assert_int_equal(aom_stream_sem_wait(client, 1, 0, 0), ETIMEDOUT);
    assert_int_equal(aom_stream_sem_wait(client, 1, AOM_US, AOM_MS), ETIMEDOUT);
    assert_int_equal(aom_stream_sem_wait(client, -1, 0, 0), EINVAL);
    for (int i = 0; i < 12; i++)
        aom_stream_sem_post(client, 1);
    assert_int_equal(aom_stream_sem_drain(daemon, 1), 10);
    aom_stream_close(client);
    aom_stream_close(daemon);
}

static void named_semaphores_are_shared_with_milk(void **state)
{
    aom_error error;
    struct stat status;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){.version = "1.05"});
    mode_t mask = umask(077);
    aom_stream *writer = must_open(*state, "s");
    umask(mask);
    test_path first = named_semaphore_path(*state, "s", "00");
    assert_true(stat(first.text, &status) == 0 && (status.st_mode & 0777) == 0666);
    assert_int_equal(access(named_semaphore_path(*state, "s", "log").text, F_OK), 0);

    /* Another name, a trailing slash and another folder all lead to the same semaphores. */
    test_path folder = path_in(*state, "folder");
    assert_int_equal(mkdir(folder.text, 0700), 0);
    assert_int_equal(symlink("../s.im.shm", stream_path(folder.text, "link").text), 0);
    aom_stream *slashed = must_open(path_in(*state, "").text, "s");
    aom_stream *linked = must_open(folder.text, "link");
    assert_ok(aom_stream_write(writer, blank, NULL, &error));
    assert_int_equal(aom_stream_sem_drain(slashed, 0), 1);
    assert_int_equal(aom_stream_sem_drain(linked, 1), 1);

    assert_ok(aom_stream_remove(folder.text, "link", &error));
    assert_int_equal(access(first.text, F_OK), 0);
    assert_ok(aom_stream_remove(*state, "s", &error));
    assert_int_not_equal(access(first.text, F_OK), 0);
    aom_stream_close(linked);
    aom_stream_close(slashed);
    aom_stream_close(writer);
    raw_close(&raw);
}

static void unfit_semaphores_are_never_claimed(void **state)
{
    for (int misaligned = 0; misaligned <= 1; misaligned++) {
        aom_error error;
        int index;
        raw_stream raw =
            raw_create(*state, "s", (raw_recipe){.unrounded = misaligned, .semaphores = 1});
        if (!misaligned)
            raw_put(&raw, raw.semaphores + 8, 4, 0x7777);
        raw_put(&raw, raw.semaphores + 4, 4, 1);
        aom_stream *stream = must_open(*state, "s");
        assert_int_equal(aom_stream_claim(stream, 0, &index, &error), ENOTSUP);
        assert_int_equal(aom_stream_sem_wait(stream, 0, 0, AOM_MS), ETIMEDOUT);
        assert_ok(aom_stream_write(stream, blank, NULL, &error));
        assert_int_equal(aom_stream_sem_wait(stream, 0, 0, PATIENCE), 0);
        aom_stream_close(stream);
        raw_close(&raw);
    }
}

enum {
    ROUNDS = 60
};

/* Each frame waits for the last one's receipt on semaphore 9, so a lost wake-up stops both. */
static _Noreturn void write_in_step(aom_stream *stream, const raw_stream *raw, bool post_first)
{
    for (uint64_t f = 1; f <= ROUNDS; f++) {
        raw_put(raw, AT_WRITE, 1, 1);
        raw_put(raw, raw->pixels, 2, f);
        if (post_first)
            aom_stream_sem_post(stream, 0);
        if (f % 3 != 0)
            aom_sleep((int64_t)f * 10 * AOM_US);
        raw_put(raw, AT_CNT0, 8, f);
        raw_put(raw, AT_WRITE, 1, 0);
        if (!post_first)
            aom_stream_sem_post(stream, 0);
        if (aom_stream_sem_wait(stream, 9, 0, PATIENCE) != 0)
            _exit(1);
    }
    _exit(0);
}

static void every_frame_reaches_another_process(void **state)
{
    const raw_recipe recipes[] = {{.version = "2.00"}, {.version = "1.05"}, {.unrounded = true}};
    for (size_t kind = 0; kind < 4 * COUNT(recipes); kind++) {
        raw_stream raw = raw_create(*state, "s", recipes[kind / 4]);
        aom_stream *stream = must_open(*state, "s");
        int semaphore = recipes[kind / 4].unrounded ? -1 : must_claim(stream, 0);
        pid_t writer = fork();
        if (writer == 0)
            write_in_step(stream, &raw, kind & 1);
        for (uint64_t f = 1; f <= ROUNDS; f++) {
            aom_frame frame;
            int64_t spin = kind & 2 ? 200 * AOM_US : 0;
            assert_int_equal(aom_stream_wait(stream, semaphore, f - 1, spin, PATIENCE, &frame), 0);
            assert_int_equal(frame.count, f);
            assert_int_equal(*(const uint16_t *)frame.pixels, f);
            aom_stream_sem_post(stream, 9);
        }
        must_succeed(writer);
        aom_stream_close(stream);
        raw_close(&raw);
    }
}

/* What Arm may make of milk's stores: the counter arrives first, and only the post is in order. */
static _Noreturn void write_out_of_order(aom_stream *stream, const raw_stream *raw, uint64_t step)
{
    for (uint64_t f = step; f <= ROUNDS; f += step) {
        raw_put(raw, AT_CNT0, 8, f);
        for (uint64_t missed = 1; missed < step; missed++)
            aom_stream_sem_post(stream, 0);
        aom_sleep(AOM_MS);
        raw_put(raw, raw->pixels, 2, f);
        aom_stream_sem_post(stream, 0);
        if (aom_stream_sem_wait(stream, 9, 0, PATIENCE) != 0)
            _exit(1);
    }
    _exit(0);
}

static void pixels_that_trail_their_counter_are_awaited(void **state)
{
    for (int kind = 0; kind < 4; kind++) {
        uint64_t step = kind & 1 ? 3 : 1;
        raw_stream raw = raw_create(*state, "s", (raw_recipe){0});
        aom_stream *stream = must_open(*state, "s");
        int semaphore = must_claim(stream, 0);
        stream->post_patience = PATIENCE;
        aom_frame frame;
        aom_stream_sem_post(stream, 0);
        assert_int_equal(aom_stream_wait(stream, semaphore, 0, 0, 0, &frame), ETIMEDOUT);
        pid_t writer = fork();
        if (writer == 0)
            write_out_of_order(stream, &raw, step);
        for (uint64_t f = step; f <= ROUNDS; f += step) {
            int64_t spin = kind & 2 ? PATIENCE : 0;
            assert_int_equal(aom_stream_wait(stream, semaphore, f - step, spin, PATIENCE, &frame),
                             0);
            assert_int_equal(*(const uint16_t *)frame.pixels, f);
            aom_stream_sem_post(stream, 9);
        }
        must_succeed(writer);
        aom_stream_close(stream);
        raw_close(&raw);
    }
}

static void a_restarted_counter_is_a_new_frame(void **state)
{
    aom_frame frame;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){0});
    aom_stream *stream = must_open(*state, "s");
    int semaphore = must_claim(stream, -1);
    assert_int_equal(aom_stream_wait(stream, semaphore, 0, 0, 0, &frame), ETIMEDOUT);
    assert_int_equal(aom_stream_wait(stream, semaphore, 0, AOM_NEVER, AOM_MS, &frame), ETIMEDOUT);
    assert_int_equal(aom_stream_wait(stream, semaphore, UINT64_MAX, 0, AOM_NEVER, &frame), 0);
    assert_int_equal(frame.count, 0);
    aom_stream_close(stream);
    raw_close(&raw);
}

static long sleeps_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* Counts sleeps rather than time: a busy machine can only make them fewer. */
static void false_posts_and_a_stuck_flag_leave_the_reader_asleep(void **state)
{
    aom_error error;
    aom_frame frame;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){0});
    aom_stream *stream = must_open(*state, "s");
    int semaphore = must_claim(stream, 0);
    raw_put(&raw, AT_CNT0, 8, 1);
    raw_put(&raw, AT_WRITE, 1, 1);
    pid_t poster = fork();
    if (poster == 0) {
        for (int64_t end = aom_now() + PATIENCE;
             aom_stream_count(stream) == 1 && aom_now() < end;) {
            aom_stream_sem_post(stream, 0);
            aom_sleep(50 * AOM_US);
        }
        _exit(0);
    }
    long before = sleeps_so_far();
    int code = aom_stream_wait(stream, semaphore, 0, 0, 300 * AOM_MS, &frame);
    long sleeps = sleeps_so_far() - before;
    assert_ok(aom_stream_write(stream, blank, NULL, &error));
    must_succeed(poster);
    assert_int_equal(code, ETIMEDOUT);
    assert_in_range(sleeps, 0, 300);
    assert_int_equal(aom_stream_wait(stream, semaphore, 0, 0, PATIENCE, &frame), 0);
    aom_stream_close(stream);
    raw_close(&raw);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(each_handle_gets_a_semaphore_of_its_own),
        stream_test(racing_readers_get_different_semaphores),
        stream_test(reserved_semaphores_are_posted_only_by_hand),
        stream_test(named_semaphores_are_shared_with_milk),
        stream_test(unfit_semaphores_are_never_claimed),
        stream_test(every_frame_reaches_another_process),
        stream_test(pixels_that_trail_their_counter_are_awaited),
        stream_test(a_restarted_counter_is_a_new_frame),
        stream_test(false_posts_and_a_stuck_flag_leave_the_reader_asleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

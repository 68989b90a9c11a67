/* Files that are cut short under their mapping. The guard is for a whole process, and cmocka has a
 * handler of its own, so each test's body runs in a child. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/raw_stream.h"

/* The last of three pages holds some pixels, and everything after them. */
enum {
    PIXELS = 8001,
    PIXELS_END = 384 + PIXELS,
    HANDLED = 42,
};

#define require(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static int status_of(void (*body)(const char *), const char *directory)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGBUS, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        body(directory);
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static aom_stream *create(const char *directory, const char *version)
{
    unsigned char ones[PIXELS];
    memset(ones, 1, sizeof ones);
    raw_recipe recipe = {.version = version, .type = 1, .element_bytes = 1, .size = {PIXELS}};
    raw_stream raw = raw_create(directory, "s", recipe);
    raw_close(&raw);
    aom_stream *stream = must_open(directory, "s");
    require(aom_stream_write(stream, ones, NULL, NULL) == 0);
    return stream;
}

static void cut(const char *directory, size_t length)
{
    require(truncate(stream_path(directory, "s").text, (off_t)length) == 0);
}

static void cut_everywhere(const char *directory)
{
    static const char *const versions[] = {"2.00", "1.05", "1.04"};
    static const size_t lengths[] = {0,    1,    200,  300,  384,  2000,          4095,
                                     4096, 4097, 8191, 8192, 8193, PIXELS_END - 1};
    aom_stream_guard();
    for (size_t v = 0; v < COUNT(versions); v++)
        for (size_t i = 0; i < 3 * COUNT(lengths); i++) {
            unsigned char copy[PIXELS];
            aom_frame frame;
            aom_stream *stream = create(directory, versions[v]);
            require(aom_stream_peek(stream, &frame) && aom_stream_intact(stream, &frame));
            void *begun = i % 3 == 2 ? aom_stream_begin_write(stream) : NULL;
            cut(directory, lengths[i / 3]);
            /* Each of these is the first to meet the cut once. */
            if (i % 3 == 0)
                require(!aom_stream_intact(stream, &frame));
            if (i % 3 == 1)
                require(aom_stream_write(stream, memset(copy, 2, PIXELS), NULL, NULL) == ESTALE);
            if (begun)
                aom_stream_end_write(stream, NULL);
            require(aom_stream_count(stream) <= 1);
            require(aom_stream_read(stream, copy, NULL, PATIENCE, NULL) == ESTALE);
            require(aom_stream_is_stale(stream));
            aom_stream_close(stream);
        }
}

static void no_cut_gives_a_frame_or_takes_one(void **state)
{
    assert_int_equal(status_of(cut_everywhere, *state), 0);
}

static void cut_and_extend(const char *directory)
{
    aom_frame frame;
    aom_stream *stream = create(directory, "2.00");
    raw_stream raw = raw_map(directory, "s");
    cut(directory, 1000);
    cut(directory, raw.size);
    require(aom_stream_is_stale(stream) && !aom_stream_peek(stream, &frame));
}

static void nor_does_one_that_is_covered_up(void **state)
{
    assert_int_equal(status_of(cut_and_extend, *state), 0);
}

static void *wait_briefly(void *stream)
{
    for (int64_t end = aom_now() + 20 * AOM_MS; aom_now() < end;)
        aom_stream_sem_wait(stream, 1, 0, 20 * AOM_US);
    return NULL;
}

static void cut_under_sleepers(const char *directory)
{
    aom_stream_guard();
    for (int round = 0; round < 20; round++) {
        aom_frame frame;
        aom_stream *stream = create(directory, "2.00");
        int semaphore = must_claim(stream, 0);
        aom_stream_sem_drain(stream, 1);
        pthread_t threads[3];
        for (size_t i = 0; i < COUNT(threads); i++)
            require(pthread_create(&threads[i], NULL, wait_briefly, stream) == 0);
        aom_sleep(AOM_MS);
        cut(directory, 0);
        require(aom_stream_wait(stream, semaphore, 1, AOM_US, AOM_MS, &frame) == ETIMEDOUT);
        aom_stream_sem_post(stream, 1);
        for (size_t i = 0; i < COUNT(threads); i++)
            pthread_join(threads[i], NULL);
        aom_stream_close(stream);
    }
}

static void every_thread_survives_on_a_semaphore(void **state)
{
    assert_int_equal(status_of(cut_under_sleepers, *state), 0);
}

/* The new stream's pixels lie where the semaphores were. */
static void old_handles_leave_a_new_stream_alone(void **state)
{
    aom_frame frame;
    raw_stream raw = raw_create(*state, "s", (raw_recipe){0});
    raw_close(&raw);
    aom_stream *stream = must_open(*state, "s");
    int semaphore = must_claim(stream, 0);
    raw = raw_create(*state, "s", (raw_recipe){.size = {70, 50}});
    memset(raw.bytes + raw.pixels, 3, 7000);
    char *before = read_file(stream_path(*state, "s").text, NULL);
    assert_int_equal(aom_stream_wait(stream, semaphore, 9, 0, AOM_MS, &frame), ETIMEDOUT);
    assert_int_equal(aom_stream_sem_wait(stream, 1, AOM_US, AOM_MS), ETIMEDOUT);
    assert_int_equal(aom_stream_sem_drain(stream, 1), 0);
    aom_stream_sem_post(stream, 2);
    assert_int_equal(aom_stream_claim(stream, 3, &semaphore, NULL), ESTALE);
    aom_stream_close(stream);
    assert_memory_equal(raw.bytes, before, raw.size);
    free(before);
    raw_close(&raw);
}

static void named_semaphores_that_are_made_anew_make_it_stale(void **state)
{
    aom_stream *stream = create(*state, "1.05");
    assert_false(aom_stream_is_stale(stream));
    assert_int_equal(unlink(named_semaphore_path(*state, "s", "03").text), 0);
    aom_stream *fresh = must_open(*state, "s");
    assert_true(aom_stream_is_stale(stream));
    assert_false(aom_stream_is_stale(fresh));
    aom_stream_close(fresh);
    aom_stream_close(stream);
}

static void touch_unguarded(const char *directory)
{
    aom_stream *stream = create(directory, "2.00");
    cut(directory, 0);
    aom_stream_count(stream);
}

/* Very likely at the address that the closed stream had. */
static void touch_other_mapping(const char *directory)
{
    aom_stream_guard();
    aom_stream_guard();
    aom_stream_close(create(directory, "2.00"));
    raw_stream raw = raw_map(directory, "s");
    cut(directory, 0);
    raw_put(&raw, 0, 1, 1);
}

static void send_signal(const char *directory)
{
    aom_stream_guard();
    create(directory, "2.00");
    raise(SIGBUS);
}

static void on_signal(int number)
{
    _exit(number == SIGBUS ? HANDLED : 1);
}

static void touch_with_own_handler(const char *directory)
{
    signal(SIGBUS, on_signal);
    touch_other_mapping(directory);
}

static void any_other_bus_error_goes_where_it_went(void **state)
{
    assert_int_equal(status_of(touch_unguarded, *state), -SIGBUS);
    assert_int_equal(status_of(touch_other_mapping, *state), -SIGBUS);
    assert_int_equal(status_of(send_signal, *state), -SIGBUS);
    assert_int_equal(status_of(touch_with_own_handler, *state), HANDLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stream_test(no_cut_gives_a_frame_or_takes_one),
        stream_test(nor_does_one_that_is_covered_up),
        stream_test(every_thread_survives_on_a_semaphore),
        stream_test(old_handles_leave_a_new_stream_alone),
        stream_test(named_semaphores_that_are_made_anew_make_it_stale),
        stream_test(any_other_bus_error_goes_where_it_went),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Starting and placing threads, and the beacons that they wait on. */
#include "support/testing.h"

#include <sched.h>
#include <signal.h>

#include "base/beacon.h"
#include "base/clock.h"
#include "base/thread.h"

#define PATIENCE (30 * AOM_SECOND)
#define ROUNDS 2000

typedef struct rally {
    aom_beacon ping, pong;
    int64_t spin;
    uint32_t rounds;
    uint32_t ball; /* not atomic: the beacons alone order its uses */
} rally;

static void *return_balls(void *argument)
{
    rally *game = argument;
    for (uint32_t round = 0; round < game->rounds; round++) {
        aom_beacon_wait(&game->ping, round, game->spin, AOM_NEVER);
        game->ball++;
        aom_beacon_set(&game->pong, round + 1);
    }
    return NULL;
}

static void serve_ball(rally *game, uint32_t round)
{
    game->ball++;
    aom_beacon_set(&game->ping, round + 1);
    assert_true(aom_beacon_wait(&game->pong, round, game->spin, aom_now() + PATIENCE));
    assert_int_equal(game->ball, 2 * (round + 1));
}

static void no_wake_up_is_lost(void **state)
{
    (void)state;
    aom_error error;
    const int64_t spins[] = {0, AOM_US, 20 * AOM_US};
    for (size_t i = 0; i < COUNT(spins); i++) {
        rally game = {.spin = spins[i], .rounds = ROUNDS};
        pthread_t thread;
        assert_ok(aom_thread_start(&thread, "rally", return_balls, &game, &error));
        for (uint32_t round = 0; round < ROUNDS; round++)
            serve_ball(&game, round);
        pthread_join(thread, NULL);
        assert_int_equal(game.ping.sleepers + game.pong.sleepers, 0);
    }
}

static void a_spin_ends_in_sleep_and_the_sleeper_is_woken(void **state)
{
    (void)state;
    aom_error error;
    rally game = {.spin = AOM_MS, .rounds = 1};
    pthread_t thread;
    assert_ok(aom_thread_start(&thread, "rally", return_balls, &game, &error));
    for (int64_t deadline = aom_now() + PATIENCE; game.ping.sleepers == 0; aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
    serve_ball(&game, 0);
    pthread_join(thread, NULL);
}

static void a_wait_lasts_until_its_deadline(void **state)
{
    (void)state;
    aom_beacon beacon = {0};
    const int64_t spins[] = {0, AOM_MS, AOM_NEVER};
    for (size_t i = 0; i < COUNT(spins); i++) {
        int64_t deadline = aom_now() + 5 * AOM_MS;
        assert_false(aom_beacon_wait(&beacon, 0, spins[i], deadline));
        assert_true(aom_now() >= deadline);
    }
}

static void a_change_beats_a_past_deadline(void **state)
{
    (void)state;
    aom_beacon beacon = {0};
    aom_beacon_set(&beacon, UINT32_MAX);
    assert_true(aom_beacon_wait(&beacon, 0, 0, 0));
    assert_false(aom_beacon_wait(&beacon, UINT32_MAX, 0, 0));
}

typedef struct witness {
    aom_beacon go;
    sigset_t blocked;
    int core;
} witness;

static void *testify(void *argument)
{
    witness *self = argument;
    aom_beacon_wait(&self->go, 0, 0, aom_now() + PATIENCE);
    pthread_sigmask(SIG_SETMASK, NULL, &self->blocked);
    self->core = sched_getcpu();
    return NULL;
}

static void a_thread_is_named_pinned_and_deaf_to_signals(void **state)
{
    (void)state;
    aom_error error;
    int core = -1;
    assert_true(aom_thread_cores(&core, 1) >= 1);
    witness seen = {0};
    pthread_t thread;
    assert_ok(aom_thread_start(&thread, "a name that is too long", testify, &seen, &error));
    assert_ok(aom_thread_pin(thread, core, &error));
    char name[16];
    assert_int_equal(pthread_getname_np(thread, name, sizeof name), 0);
    aom_beacon_set(&seen.go, 1);
    pthread_join(thread, NULL);

    assert_string_equal(name, "a name that is ");
    assert_int_equal(seen.core, core);
    assert_true(sigismember(&seen.blocked, SIGTERM));
    assert_false(sigismember(&seen.blocked, SIGBUS));
    sigset_t own;
    pthread_sigmask(SIG_SETMASK, NULL, &own);
    assert_false(sigismember(&own, SIGTERM));
}

static void cores_are_listed_highest_first(void **state)
{
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int cores[CPU_SETSIZE];
    int count = aom_thread_cores(cores, CPU_SETSIZE);
    assert_int_equal(count, CPU_COUNT(&allowed));
    assert_int_equal(aom_thread_cores(NULL, 0), count);
    for (int i = 0; i < count; i++)
        assert_true(CPU_ISSET(cores[i], &allowed) && (i == 0 || cores[i] < cores[i - 1]));
}

static void refusals_say_what_was_asked(void **state)
{
    (void)state;
    aom_error error;
    assert_int_equal(aom_thread_pin(pthread_self(), 100000, &error), EINVAL);
    assert_contains(error.message, "core 100000");
    assert_int_equal(aom_thread_pin(pthread_self(), -1, &error), EINVAL);
    assert_int_not_equal(aom_thread_prioritise(pthread_self(), 1000, &error), 0);
    assert_contains(error.message, "priority 1000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_wake_up_is_lost),
        cmocka_unit_test(a_spin_ends_in_sleep_and_the_sleeper_is_woken),
        cmocka_unit_test(a_wait_lasts_until_its_deadline),
        cmocka_unit_test(a_change_beats_a_past_deadline),
        cmocka_unit_test(a_thread_is_named_pinned_and_deaf_to_signals),
        cmocka_unit_test(cores_are_listed_highest_first),
        cmocka_unit_test(refusals_say_what_was_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

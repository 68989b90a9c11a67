/* The real daemon in a private directory, and a client for each of its loops.
 *
 *     client *ho = scene_add(*state, "ho", 5, 12);
 *     client_keys(ho, "alpha = 2;");
 *     ho->alpha = 2;
 *     scene_start(*state);
 *     client_exchange(ho);
 *
 * Every call here fails the test instead of returning an error. */
#ifndef TESTS_SUPPORT_SCENE_H
#define TESTS_SUPPORT_SCENE_H

#include "support/client.h"

#include "rig/daemon.h"

#define SCENE_LOOPS 8

typedef struct scene {
    rig_scratch scratch;
    rig_daemon daemon;
    rig_process other; /* for a test's second program, so that a failure does not leave it behind */
    client clients[SCENE_LOOPS];
    size_t count;
    char general[256];     /* keys outside `loops` */
    const void *parameter; /* what scene_test_with was given */
} scene;

int scene_setup(void **state);
/* Fails unless a daemon that is still running stops with status 0, which under the sanitizers
 * also means without a leak. */
int scene_teardown(void **state);
/* The same two, with the scratch files' folder as the current one between them. */
int scene_enter(void **state);
int scene_leave(void **state);
#define scene_test(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)
#define scene_test_with(test, value)                                                               \
    ((struct CMUnitTest){#test ": " #value, test, scene_setup, scene_teardown, (void *)&(value)})

/* A loop with a random matrix in NAME.npy, and no streams yet. */
client *scene_add_bare(scene *self, const char *name, size_t rows, size_t columns);
/* The same with float32 streams NAME_in and NAME_out. */
client *scene_add(scene *self, const char *name, size_t rows, size_t columns);

/* Writes the configuration, also under a running daemon. Loop i begins on line 2i + 1, and its own
 * keys are on the next. */
void scene_configure(scene *self);
/* Configures and starts the daemon, whose loops may be left waiting. */
void scene_launch(scene *self);
/* The same with libraries of tests/mock in its way: RIG_ARGV("spy", "plant"). */
void scene_launch_with(scene *self, const char *const *mocks);
/* Launches it, and joins every loop. */
void scene_start(scene *self);
/* Waits until the loop is closed, and opens the client's output and sync streams anew. */
void scene_join(scene *self, client *loop);
/* To that rank; without ranks, 0 is the daemon. A SIGSTOP has taken effect on return. */
void scene_signal(scene *self, int rank, int number);
/* SIGTERM, then scene_await_exit. */
void scene_stop(scene *self);
/* The daemon must exit with this status, and leave neither its socket nor a sync stream. */
void scene_await_exit(scene *self, int status);

/* Suspends the daemon, so that it finds all at once whatever is done until it is thawed. */
void scene_freeze(scene *self);
void scene_thaw(scene *self);

void scene_await_state(scene *self, const client *loop, const char *state);
/* The same, until its reason holds `part` too. */
void scene_await_reason(scene *self, const client *loop, const char *state, const char *part);
/* Waits until a counter, such as "rejected", is at least that. */
void scene_await_count(scene *self, const client *loop, const char *counter, int64_t least);
void scene_await_log(scene *self, const char *part);
/* An integer of the loop's status; "matrix.rows" reaches into an object. */
int64_t scene_number(scene *self, const client *loop, const char *key);

/* What a program said, as a value that needs no freeing. Long output is cut. */
typedef struct said {
    char out[8192], err[4096];
} said;

/* Runs a program to its end, which must have this status. */
said run_expecting(int status, const char *const *argv);
/* scene_ctl(self, 0, "status", "ho") */
#define scene_ctl(self, status, ...)                                                               \
    run_expecting(status, RIG_ARGV("aomatmul-ctl", "-s", (self)->daemon.socket.text, __VA_ARGS__))

#endif

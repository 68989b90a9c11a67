#include "support/bystander.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

client *bystander_add(scene *self)
{
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "wait = \"block\";");
    client_keys(scene_add(self, "bystander", 7, 20), "wait = \"block\";");
    return ho;
}

static _Noreturn void exchange_until_told(client *loop, const sigset_t *told)
{
    /* Or a failed check would go on to run the other tests in this process too. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct timespec pause = aom_timespec(500 * AOM_US);
    do
        client_exchange(loop);
    while (sigtimedwait(told, NULL, &pause) < 0);
    for (int i = 0; i < 10; i++)
        client_exchange(loop);
    _exit(0);
}

void bystander_begin(scene *self)
{
    sigset_t told, before;
    sigemptyset(&told);
    sigaddset(&told, SIGTERM);
    sigprocmask(SIG_BLOCK, &told, &before);
    pid_t child = fork();
    if (child == 0)
        exchange_until_told(&self->clients[1], &told);
    sigprocmask(SIG_SETMASK, &before, NULL);
    assert_true(child > 0);
    self->other = (rig_process){.pid = child};
    scene_await_count(self, &self->clients[1], "frames", 1);
}

client *bystander_start(scene *self)
{
    client *ho = bystander_add(self);
    scene_start(self);
    bystander_begin(self);
    return ho;
}

void bystander_end(scene *self)
{
    rig_process_signal(&self->other, SIGTERM);
    assert_true(rig_process_wait(&self->other, PATIENCE));
    assert_int_equal(self->other.status, 0);
    assert_int_equal(scene_number(self, &self->clients[1], "missed"), 0);
    assert_int_equal(scene_number(self, &self->clients[1], "rejected"), 0);
}

void operator_opens_and_closes(scene *self, client *loop)
{
    client_exchange(loop);
    uint64_t commands = aom_stream_count(loop->camera.output);
    scene_ctl(self, 0, "open-loop", loop->name);
    client_drain(loop, AOM_SEMPTR_ENDED);
    client_send_random(loop);
    assert_int_not_equal(client_await_end(loop).outcome, AOM_PUBLISHED);
    assert_int_equal(aom_stream_count(loop->camera.output), commands);
    scene_ctl(self, 0, "close-loop", loop->name);
    client_exchange(loop);
}

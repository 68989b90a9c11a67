#include "base/thread.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>

int aom_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                     aom_error *error)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    /* A fault that is blocked kills without reaching any handler. */
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0)
        return aom_fail_system(error, code, "cannot start thread %s", name);
    char short_name[16];
    snprintf(short_name, sizeof short_name, "%.15s", name);
    pthread_setname_np(*thread, short_name);
    return 0;
}

int aom_thread_pin(pthread_t thread, int core, aom_error *error)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(core, &set);
    if (pthread_setaffinity_np(thread, sizeof set, &set) != 0)
        return aom_fail(error, EINVAL,
                        "the host refuses core %d: it is absent, offline or outside this "
                        "process's cpuset",
                        core);
    return 0;
}

int aom_thread_prioritise(pthread_t thread, int priority, aom_error *error)
{
    struct sched_param parameter = {.sched_priority = priority};
    int code = pthread_setschedparam(thread, SCHED_FIFO, &parameter);
    if (code != 0)
        return aom_fail_system(error, code,
                               "the host refuses real-time priority %d (raise `ulimit -r` or "
                               "LimitRTPRIO=, or grant CAP_SYS_NICE)",
                               priority);
    return 0;
}

int aom_thread_cores(int *cores, int room)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        return 0;
    int count = 0;
    for (int core = CPU_SETSIZE - 1; core >= 0; core--) {
        if (!CPU_ISSET(core, &set))
            continue;
        if (count < room)
            cores[count] = core;
        count++;
    }
    return count;
}

#include "ctl/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static void add_all(sigset_t *set, const int *numbers)
{
    for (; numbers && *numbers; numbers++) {
        struct sigaction before;
        /* nohup, and a shell's background jobs, ignore some on purpose. */
        if (sigaction(*numbers, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaddset(set, *numbers);
    }
}

int ctl_signals_divert(const int *more, int *descriptor, aom_error *error)
{
    sigset_t set;
    sigemptyset(&set);
    add_all(&set, (const int[]){SIGINT, SIGTERM, SIGHUP, 0});
    add_all(&set, more);
    *descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (*descriptor < 0)
        return aom_fail_system(error, errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &set, NULL);
    /* A failed write is reported where it happens; it must not cost a file being written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return 0;
}

int ctl_signals_take(int descriptor)
{
    struct signalfd_siginfo info;
    return read(descriptor, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

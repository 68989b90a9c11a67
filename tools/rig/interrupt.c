#include "rig/interrupt.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t caught;

static void remember(int number)
{
    caught = number;
}

void rig_interrupt_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before, action = {.sa_handler = remember};
        /* nohup, and a shell's background jobs, ignore these on purpose. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

int rig_interrupt_check(aom_error *error)
{
    return caught ? aom_fail(error, EINTR, "interrupted") : 0;
}

void rig_interrupt_resume(void)
{
    if (!caught)
        return;
    signal(caught, SIG_DFL);
    raise(caught);
}

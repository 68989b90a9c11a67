#include "kit/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

/* A handler may run on any thread, since libraries start their own. */
static atomic_int caught;
static atomic_bool patient, accepted;

static void remember(int number)
{
    if (atomic_exchange(&caught, number) == 0)
        alarm(1);
}

static void lose_patience(int number)
{
    (void)number;
    static const char said[] = "\nstopped; nothing was written\n";
    if (!patient && caught) {
        (void)!write(STDERR_FILENO, said, sizeof said - 1);
        kit_stop_obey();
    }
}

void kit_stop_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before, action = {.sa_handler = lose_patience, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    action.sa_handler = remember;
    /* nohup, and a shell's background jobs, ignore these on purpose. */
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

bool kit_stop_asked(void)
{
    return caught != 0;
}

void kit_stop_be_patient(void)
{
    patient = true;
}

void kit_stop_accept(void)
{
    accepted = true;
}

void kit_stop_obey(void)
{
    if (!caught || accepted)
        return;
    signal(caught, SIG_DFL);
    raise(caught);
}

/* Surviving a file that is cut short under its mapping.
 *
 * The handler marks the stream as lost, puts private zeros where the file was, and lets the access
 * run again. Whoever was reading or writing finds the mark at its next check. */
#include "stream/guard.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <aomatmul/stream.h>

#include "base/error.h"

/* The library's only process-wide state: a signal handler is given no context. */
static struct {
    aom_ward *_Atomic wards;
    atomic_bool installed;
    struct sigaction earlier;
} process;

static aom_ward *take_ward(void)
{
    for (aom_ward *ward = process.wards; ward; ward = ward->next)
        if (!ward->taken && !atomic_exchange(&ward->taken, true))
            return ward;
    aom_ward *ward = calloc(1, sizeof *ward);
    if (!ward)
        return NULL;
    ward->taken = true;
    ward->next = process.wards;
    while (!atomic_compare_exchange_weak(&process.wards, &ward->next, ward))
        continue;
    return ward;
}

aom_ward *aom_ward_begin(void *start, size_t bytes)
{
    aom_ward *ward = take_ward();
    if (ward) {
        ward->start = (uintptr_t)start;
        ward->bytes = bytes;
        ward->lost = false;
        ward->turn++;
    }
    return ward;
}

void aom_ward_end(aom_ward *ward)
{
    if (ward) {
        ward->turn++;
        ward->taken = false;
    }
}

/* The ward that is wanted stands still, since its mapping is in use. Others may change. */
static aom_ward *find_ward(uintptr_t address)
{
    for (aom_ward *ward = process.wards; ward; ward = ward->next) {
        uint64_t turn = ward->turn;
        if (turn % 2 == 1 && address - ward->start < ward->bytes && ward->turn == turn)
            return ward;
    }
    return NULL;
}

/* All of it, so that nothing more is written to a file that may be another stream by now. Not
 * through mmap(), which the sanitizers replace with code that is unfit for a handler. */
static bool blank(aom_ward *ward)
{
    ward->lost = true;
    return syscall(SYS_mmap, ward->start, ward->bytes, (long)(PROT_READ | PROT_WRITE),
                   (long)(MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L) != -1;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    const struct sigaction *earlier = &process.earlier;
    bool was_sent = info->si_code <= 0;
    if (earlier->sa_handler == SIG_IGN && was_sent)
        return;
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
    } else if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(number, info, context);
    } else {
        earlier->sa_handler(number);
    }
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    int interrupted = errno;
    aom_ward *ward = info->si_code == BUS_ADRERR ? find_ward((uintptr_t)info->si_addr) : NULL;
    if (!ward || !blank(ward))
        pass_on(number, info, context);
    errno = interrupted;
}

void aom_stream_guard(void)
{
    if (atomic_exchange(&process.installed, true))
        return;
    /* In two steps, so that the handler never runs before `earlier` is there. */
    sigaction(SIGBUS, NULL, &process.earlier);
    struct sigaction ours = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGBUS, &ours, NULL);
}

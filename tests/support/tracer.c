#include "support/tracer.h"

#include <errno.h>
#include <glob.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "mock/spy.h"
#include "rig/file.h"

#define AT_CALL (SIGTRAP | 0x80)

/* glibc's wrapper wants numbers disguised as pointers. */
static long request(long what, pid_t thread, long address, long data)
{
    return syscall(SYS_ptrace, what, (long)thread, address, data);
}

static long pending_signal(int status)
{
    return WSTOPSIG(status) == AT_CALL || status >> 16 != 0 ? 0 : WSTOPSIG(status);
}

static int seize(tracer *self, pid_t thread)
{
    if (self->count == TRACER_THREADS)
        return E2BIG;
    if (request(PTRACE_SEIZE, thread, 0, PTRACE_O_TRACESYSGOOD) != 0)
        return errno;
    self->thread[self->count++] = thread;
    int status = 0;
    struct __ptrace_syscall_info call;
    bool traced = request(PTRACE_INTERRUPT, thread, 0, 0) == 0 &&
                  waitpid(thread, &status, __WALL) == thread &&
                  request(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, (long)&call) > 0;
    int code = traced ? 0 : errno;
    request(PTRACE_SYSCALL, thread, 0, pending_signal(status));
    return code;
}

int tracer_attach(tracer *self, pid_t process, const char *name)
{
    aom_path_text tasks = aom_path_format("/proc/%d/task/", (int)process);
    aom_path_text wanted = aom_path_format("%s\n", name);
    glob_t found = {0};
    int code = glob(aom_path_format("%s*/comm", tasks.text).text, 0, NULL, &found) ? ESRCH : 0;
    for (size_t i = 0; code == 0 && i < found.gl_pathc; i++) {
        char *text = rig_read_text(found.gl_pathv[i]);
        if (text && strcmp(text, wanted.text) == 0)
            code = seize(self, (pid_t)strtol(found.gl_pathv[i] + strlen(tasks.text), NULL, 10));
        free(text);
    }
    globfree(&found);
    return code;
}

static void classify(long number, long first, long second, trace *seen)
{
    long futex = number == SYS_futex ? second & FUTEX_CMD_MASK : -1;
    if (number == SPY_CALL && first == SPY_MARK) {
        seen->allocations++;
    } else if (futex == FUTEX_WAKE) {
        seen->wakes++;
    } else if (futex == FUTEX_WAIT || futex == FUTEX_WAIT_BITSET || number == SYS_nanosleep ||
               number == SYS_clock_nanosleep || number == SYS_restart_syscall) {
        seen->sleeps++;
    } else if (number == SYS_clock_gettime && first == CLOCK_MONOTONIC) {
        seen->clock_reads++;
    } else {
        seen->others++;
        seen->other = number;
    }
}

void tracer_poll(tracer *self, trace *seen)
{
    for (size_t i = 0; i < self->count; i++) {
        pid_t thread = self->thread[i];
        int status = 0;
        if (thread == 0 || waitpid(thread, &status, __WALL | WNOHANG) != thread)
            continue;
        if (!WIFSTOPPED(status)) {
            self->thread[i] = 0;
            continue;
        }
        struct __ptrace_syscall_info call = {0};
        request(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, (long)&call);
        if (call.op == PTRACE_SYSCALL_INFO_ENTRY)
            classify((long)call.entry.nr, (long)call.entry.args[0], (long)call.entry.args[1], seen);
        request(PTRACE_SYSCALL, thread, 0, pending_signal(status));
    }
}

void tracer_detach(tracer *self)
{
    for (size_t i = 0; i < self->count; i++) {
        pid_t thread = self->thread[i];
        int status = 0;
        if (thread == 0)
            continue;
        request(PTRACE_INTERRUPT, thread, 0, 0);
        if (waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status))
            request(PTRACE_DETACH, thread, 0, pending_signal(status));
    }
    self->count = 0;
}

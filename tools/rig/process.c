#include "rig/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "rig/interrupt.h"

#define GRACE (10 * AOM_SECOND)

enum {
    QUOTED_BYTES = 800,
    MOST_EMULATED_ARGUMENTS = 126,
};

enum {
    CANNOT_RUN = 127,
    KILLED = 128
};

int rig_program_find(const char *name, aom_path_text *path, aom_error *error)
{
    char directory[PATH_MAX] = "";
    if (readlink("/proc/self/exe", directory, sizeof directory - 1) < 0)
        return aom_fail_system(error, errno, "cannot find %s: /proc/self/exe", name);
    char *slash = strrchr(directory, '/');
    if (slash)
        *slash = '\0';
    *path = aom_path_format("%s/%s", directory, name);
    if (access(path->text, X_OK) != 0)
        *path = aom_path_format("%s/../../bin/%s", directory, name);
    if (access(path->text, X_OK) != 0)
        return aom_fail(error, ENOENT, "cannot find %s in %s; build it with `make`", name,
                        directory);
    return 0;
}

const char *rig_emulator(void)
{
    const char *emulator = getenv("AOMATMUL_EMULATOR");
    return emulator && *emulator ? emulator : NULL;
}

void rig_exec(const char *path, const char *const *argv)
{
    execv(path, (char *const *)argv);
    if (errno != ENOEXEC)
        return;
    const char *emulated[MOST_EMULATED_ARGUMENTS + 2] = {rig_emulator(), path};
    size_t count = 1;
    for (; argv[count] && count < MOST_EMULATED_ARGUMENTS; count++)
        emulated[count + 1] = argv[count];
    if (emulated[0] && !argv[count])
        execv(emulated[0], (char *const *)emulated);
}

/* The parent may have threads, so nothing here may allocate or lock. */
static _Noreturn void become(const char *path, const char *const *argv, pid_t parent, int out,
                             int err)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (getppid() == parent && dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0 &&
        dup2(nothing, STDIN_FILENO) >= 0)
        rig_exec(path, argv);
    _exit(CANNOT_RUN);
}

static int spawn(rig_process *process, const char *const *argv, int out, int err, aom_error *error)
{
    aom_path_text path = aom_path_format("%s", argv[0]);
    int code = strchr(argv[0], '/') ? 0 : rig_program_find(argv[0], &path, error);
    if (code != 0)
        return code;
    if (access(path.text, X_OK) != 0)
        return aom_fail_system(error, errno, "cannot run %s", argv[0]);

    /* Otherwise a signal sent at once could be swallowed by the child's copy of our handler. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become(path.text, argv, parent, out, err);
    code = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (child < 0)
        return aom_fail_system(error, code, "cannot run %s", argv[0]);
    *process = (rig_process){.pid = child};
    return 0;
}

int rig_process_start(rig_process *process, const char *const *argv, const char *log,
                      aom_error *error)
{
    *process = (rig_process){0};
    int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return aom_fail_system(error, errno, "cannot create %s", log);
    int code = spawn(process, argv, fd, fd, error);
    close(fd);
    return code;
}

bool rig_process_wait(rig_process *process, int64_t timeout_ns)
{
    int64_t deadline = aom_later(aom_now(), timeout_ns);
    while (process->pid != 0) {
        int status = 0;
        pid_t ended = waitpid(process->pid, &status, WNOHANG);
        if (ended < 0)
            *process = (rig_process){.status = CANNOT_RUN};
        else if (ended > 0 && WIFEXITED(status))
            *process = (rig_process){.status = WEXITSTATUS(status)};
        else if (ended > 0)
            *process = (rig_process){.status = KILLED + WTERMSIG(status)};
        else if (aom_now() >= deadline)
            return false;
        else
            aom_sleep(AOM_MS);
    }
    return true;
}

void rig_process_signal(const rig_process *process, int number)
{
    if (process->pid > 0)
        kill(process->pid, number);
}

int rig_process_stop(rig_process *process)
{
    rig_process_signal(process, SIGTERM);
    if (!rig_process_wait(process, GRACE)) {
        rig_process_signal(process, SIGKILL);
        rig_process_wait(process, AOM_NEVER);
    }
    return process->status;
}

int rig_process_explain(const rig_process *process, const char *name, const char *log,
                        aom_error *error)
{
    char *text = rig_read_text(log);
    size_t end = text ? strlen(text) : 0;
    while (end > 0 && text[end - 1] == '\n')
        text[--end] = '\0';
    const char *tail = end > 0 ? text + (end > QUOTED_BYTES ? end - QUOTED_BYTES : 0) : "(empty)";
    int code = aom_fail(error, ECHILD, "%s exited with status %d; its log ends:\n%s", name,
                        process->status, tail);
    free(text);
    return code;
}

static int capture(const char *const *argv, int64_t timeout_ns, int out, int err,
                   rig_output *output, aom_error *error)
{
    int64_t deadline = aom_later(aom_now(), timeout_ns);
    rig_process process = {0};
    int code = spawn(&process, argv, out, err, error);
    while (code == 0 && !rig_process_wait(&process, 10 * AOM_MS))
        code = aom_now() < deadline ? rig_interrupt_check(error)
                                    : aom_fail(error, ETIMEDOUT, "%s did not end within %g s",
                                               argv[0], (double)timeout_ns / AOM_SECOND);
    output->status = rig_process_stop(&process);
    if (code != 0)
        return code;
    output->out = rig_read_descriptor(out);
    output->err = rig_read_descriptor(err);
    if (output->out && output->err)
        return 0;
    rig_output_free(output);
    return aom_fail_memory(error);
}

int rig_run(const char *const *argv, int64_t timeout_ns, rig_output *output, aom_error *error)
{
    *output = (rig_output){0};
    int out = memfd_create("stdout", MFD_CLOEXEC), err = memfd_create("stderr", MFD_CLOEXEC);
    int code = out < 0 || err < 0
                   ? aom_fail_system(error, errno, "cannot capture the output of %s", argv[0])
                   : capture(argv, timeout_ns, out, err, output, error);
    if (out >= 0)
        close(out);
    if (err >= 0)
        close(err);
    return code;
}

void rig_output_free(rig_output *output)
{
    free(output->out);
    free(output->err);
    *output = (rig_output){0};
}

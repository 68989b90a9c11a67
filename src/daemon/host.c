#include "daemon/host.h"

#include <dirent.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

static bool may_exceed_limit(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

void aom_lock_memory(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_MEMLOCK, &limit);

    /* Under any finite limit, a later mapping could be refused: a new matrix, at night. */
    const char *cause = NULL;
    if (limit.rlim_max != RLIM_INFINITY && !may_exceed_limit())
        cause = "it limits locked memory";
    /* On fault, or whole libraries and every thread's stack would be brought in. */
    else if (mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) != 0)
        cause = strerror(errno);
    if (cause)
        aom_log(AOM_LOG_WARNING,
                "the host refuses to lock memory (%s), so a frame may wait for a page; allow it "
                "with `ulimit -l unlimited` or LimitMEMLOCK=infinity, or set lock_memory = false",
                cause);
}

void aom_confine_threads(const cpu_set_t *cores)
{
    sched_setaffinity(getpid(), sizeof *cores, cores);
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    for (const struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            sched_setaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof *cores, cores);
    closedir(tasks);
}

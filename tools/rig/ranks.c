#include "rig/ranks.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "base/thread.h"
#include "engine/module.h"

/* All of it stays on this host. The ranks' messages take one way only, which is what is measured.
 */
#define LAUNCHER                                                                                   \
    "/usr/bin/env", SPARE_LEAKS "mpirun", "--allow-run-as-root", "--oversubscribe", "--stdin",     \
        "none", "--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo", "--mca", "pml",   \
        "ob1", "--mca", "btl_tcp_if_include", "lo"
/* Open MPI leaks. */
#ifdef __SANITIZE_ADDRESS__
#define SPARE_LEAKS "LSAN_OPTIONS=detect_leaks=0",
#else
#define SPARE_LEAKS
#endif

bool rig_has_mpi(aom_error *why)
{
    rig_output output;
    aom_path_text daemon;
    if (rig_program_find("aomatmuld", &daemon, why) != 0)
        return false;
    if (access(aom_module_find(daemon.text, AOM_MPI_MODULE).text, R_OK) != 0) {
        aom_error_set(why, ENODEV,
                      "this build has no MPI module; install libopenmpi-dev, and build again");
        return false;
    }
    if (rig_run(RIG_ARGV("/usr/bin/env", "mpirun", "--version"), 60 * AOM_SECOND, &output, why) !=
        0)
        return false;
    bool found = output.status == 0 && strstr(output.out, "Open");
    rig_output_free(&output);
    if (!found)
        aom_error_set(why, ENODEV, "this host lacks Open MPI's mpirun; install openmpi-bin");
    return found;
}

int rig_ranks_command(rig_ranks ranks, const char *const *argv, rig_command *command,
                      aom_error *error)
{
    *command = (rig_command){0};
    snprintf(command->count, sizeof command->count, "%d", ranks.count);
    /* Ranks beyond the cores yield whenever they look for a message. */
    snprintf(command->host, sizeof command->host, "localhost:%d", aom_thread_cores(NULL, 0));
    /* Open MPI 5 still takes "vader" for shared memory. */
    const char *const launcher[] = {
        LAUNCHER, "--mca",       "btl", ranks.tcp ? "self,tcp" : "self,vader",
        "--host", command->host, "-n",  command->count};
    size_t used = ranks.count > 0 ? sizeof launcher / sizeof *launcher : 0;
    memcpy(command->argv, launcher, used * sizeof *launcher);
    bool ours = !strchr(argv[0], '/');
    int code = ours ? rig_program_find(argv[0], &command->program, error) : 0;
    command->argv[used++] = ours ? command->program.text : argv[0];
    while (*++argv && used + 1 < sizeof command->argv / sizeof *command->argv)
        command->argv[used++] = *argv;
    return *argv ? aom_fail(error, E2BIG, "too many arguments for mpirun") : code;
}

pid_t rig_rank_process(const rig_process *mpirun, int rank)
{
    char parent[32], variable[48];
    snprintf(parent, sizeof parent, "PPid:\t%d\n", (int)mpirun->pid);
    snprintf(variable, sizeof variable, "OMPI_COMM_WORLD_RANK=%d", rank);
    DIR *all = mpirun->pid > 0 ? opendir("/proc") : NULL;
    pid_t found = 0;
    for (const struct dirent *entry; all && !found && (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && aom_proc_has_entry(pid, "status", '\n', parent, strlen(parent)) &&
            aom_proc_has_entry(pid, "environ", '\0', variable, strlen(variable) + 1))
            found = pid;
    }
    if (all)
        closedir(all);
    return found;
}

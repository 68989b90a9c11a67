/* Running the project's other programs. */
#ifndef RIG_PROCESS_H
#define RIG_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "rig/file.h"

/* A program of the same build as this one: beside it, or in ../../bin as seen from a test. */
int rig_program_find(const char *name, aom_path_text *path, aom_error *error);

/* $AOMATMUL_EMULATOR, the program that runs a build for another processor; or NULL. */
const char *rig_emulator(void);
/* As execv, but what the kernel cannot run goes through the emulator. Fit for a forked child. */
void rig_exec(const char *path, const char *const *argv);

/* All zeros is a process that is not running. */
typedef struct rig_process {
    pid_t pid;  /* 0 once it is known to have ended */
    int status; /* by then its exit status, or 128 plus the signal that killed it */
} rig_process;

/* `argv` ends with NULL; an argv[0] without a slash goes through rig_program_find. Standard output
 * and error both go to the file `log`. The child is out of the terminal's reach, and gets SIGTERM
 * when the calling thread ends. */
int rig_process_start(rig_process *process, const char *const *argv, const char *log,
                      aom_error *error);
/* False if it is still running after timeout_ns, which may be 0. */
bool rig_process_wait(rig_process *process, int64_t timeout_ns);
/* Does nothing to a process that has ended. */
void rig_process_signal(const rig_process *process, int number);
/* SIGTERM, and SIGKILL if that is not heeded within ten seconds. Returns the status. */
int rig_process_stop(rig_process *process);
/* Fails with the status of one that has ended, and the end of its log, where the cause is. */
int rig_process_explain(const rig_process *process, const char *name, const char *log,
                        aom_error *error);

typedef struct rig_output {
    int status;
    char *out, *err;
} rig_output;

/* Runs a program to its end. A status other than 0 is no failure here; outlasting timeout_ns is.
 * After a failure there is nothing to free. */
int rig_run(const char *const *argv, int64_t timeout_ns, rig_output *output, aom_error *error);
void rig_output_free(rig_output *output);

/* rig_run(RIG_ARGV("aomatmul-ctl", "status"), ...) */
#define RIG_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif

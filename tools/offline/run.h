/* One run of a command: its arguments, its devices and its progress. */
#ifndef OFFLINE_RUN_H
#define OFFLINE_RUN_H

#include <aomatmul/ranks.h>

#include "kit/arguments.h"
#include "kit/progress.h"

typedef struct offline_run {
    const char *program;
    kit_arguments arguments; /* after the command's name */
    char *const *argv;
    aom_party *party; /* NULL unless it is under mpirun */
    bool shared;      /* among the ranks; otherwise rank 0 works alone */
    bool json;
    bool endless;         /* the work goes on until it is stopped, so it has no progress to show */
    aom_compute *compute; /* NULL until offline_start */
    kit_progress meter;
    int64_t began, announced; /* the run, and the stage that `meter` shows */
} offline_run;

/* Opens the devices, which may take a second; so check the command line first. */
int offline_start(offline_run *run, aom_error *error);
/* Takes the progress bar away, before anything else is printed. */
void offline_settle(offline_run *run);

#endif

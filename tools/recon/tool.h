/* What the commands of aomatmul-recon share. */
#ifndef RECON_TOOL_H
#define RECON_TOOL_H

#include <aomatmul/compute.h>

#include "kit/arguments.h"
#include "kit/progress.h"

typedef struct recon_run {
    kit_arguments arguments; /* after the command's name */
    char *const *argv;
    bool json;
    aom_compute *compute; /* NULL until recon_start */
    kit_progress meter;
    int64_t began, announced; /* the run, and the stage that `meter` shows */
} recon_run;

typedef struct recon_command {
    const char *name, *synopsis, *summary;
    const char *notes; /* what --help says after the options; ends with an example */
    const kit_option *options;
    int (*run)(recon_run *run, aom_error *error);
} recon_command;

extern const recon_command recon_invert;
extern const recon_command recon_covariance, recon_mmse, recon_budget, recon_keys;

/* Opens the devices, which may take a second; so check the command line first. */
int recon_start(recon_run *run, aom_error *error);
/* Takes the progress bar away, before anything else is printed. */
void recon_settle(recon_run *run);

#endif

/* A program of commands that compute: its command line, its help and its exit status. */
#ifndef OFFLINE_PROGRAM_H
#define OFFLINE_PROGRAM_H

#include "offline/run.h"

enum {
    OFFLINE_MOST_TABLES = 4
};

typedef struct offline_command {
    const char *name, *synopsis, *summary;
    const char *notes; /* what --help says after the options; ends with an example */
    const kit_option *options[OFFLINE_MOST_TABLES];
    int (*run)(offline_run *run, aom_error *error);
} offline_command;

typedef struct offline_program {
    const char *name, *summary;
    const char *example;                    /* what follows the name */
    const offline_command *const *commands; /* ends with NULL */
} offline_program;

/* Returns the exit status. */
int offline_main(const offline_program *program, char **argv);

#endif

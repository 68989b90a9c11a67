/* A program of commands that compute: its command line, its help and its exit status. */
#ifndef OFFLINE_PROGRAM_H
#define OFFLINE_PROGRAM_H

#include "offline/run.h"

enum {
    OFFLINE_MOST_TABLES = 4
};

/* What a command does under mpirun. */
typedef enum offline_spread {
    OFFLINE_ALONE,  /* only rank 0 runs it */
    OFFLINE_SHARED, /* every rank does, on a compute that is attached to them */
    OFFLINE_LIVE    /* it serves streams of one host, and is refused */
} offline_spread;

typedef struct offline_command {
    const char *name, *synopsis, *summary;
    const char *notes; /* what --help says after the options; ends with an example */
    const kit_option *options[OFFLINE_MOST_TABLES];
    int (*run)(offline_run *run, aom_error *error);
    offline_spread (*spread)(const kit_arguments *given); /* NULL means alone */
} offline_command;

typedef struct offline_program {
    const char *name, *summary;
    const char *example;                    /* what follows the name */
    const offline_command *const *commands; /* ends with NULL */
} offline_program;

/* For commands whose options make no difference. */
offline_spread offline_always_shared(const kit_arguments *given);
offline_spread offline_always_live(const kit_arguments *given);

/* Returns the exit status. */
int offline_main(const offline_program *program, char **argv);

#endif

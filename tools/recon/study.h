/* What the commands that start from a telescope's description share. */
#ifndef RECON_STUDY_H
#define RECON_STUDY_H

#include <aomatmul/mmse.h>

#include "offline/output.h"
#include "offline/ranks.h"
#include "recon/description.h"

/* clang-format off */
#define RECON_STUDY_OPTIONS                                                                        \
    {.name = "r0", .value = "METRES", .help = "in place of the description's"},                    \
    {.name = "seeing", .value = "ARCSEC", .help = "the same, as the seeing at 500 nm"},            \
    {.name = "L0", .value = "METRES", .help = "in place of the description's; may be infinity"},   \
    {.name = "noise", .value = "ARCSEC", .help = "in place of every sensor's"},                    \
    {.name = "maps", .value = "FILE", .help = "write which subapertures and actuators are valid"}, \
    {.name = "seed", .value = "N", .help = "of the integrals' random shifts"}
/* clang-format on */

/* The files of --output, --response and --maps. */
enum {
    STUDY_RESULT,
    STUDY_RESPONSE,
    STUDY_MAPS,
    STUDY_FILES
};

typedef struct recon_study {
    offline_run *run;
    aom_description *description;
    const aom_telescope *telescope;
    aom_geometry geometry;
    json_t *settings; /* the description's, as the command line has changed them */
    aom_draft files[STUDY_FILES];
    size_t seed;
    double tolerance; /* 0: the library's */
    aom_effort effort;
} recon_study;

/* Reads the description that the command line names. Whatever the result, end with study_close. */
int study_open(recon_study *study, offline_run *run, aom_error *error);
/* Opens the devices and the files. `bytes` is the data of the result, and of the response. */
int study_start(recon_study *study, double bytes, aom_error *error);
/* Adds the maps, and gives every file its name. */
int study_keep(recon_study *study, aom_error *error);
void study_close(recon_study *study);

/* Adds the description to the header that is being written. */
void study_cards(aom_draft *draft, const recon_study *study);
/* Adds the integration's settings. */
void study_effort_cards(aom_draft *draft, const recon_study *study);

/* The lines with which a report begins, and those with which it ends. */
void study_print_system(const recon_study *study);
void study_print_ending(const recon_study *study);
/* Prints both as JSON, with the members of `results`, which it takes over. */
int study_print_json(const recon_study *study, json_t *results, aom_error *error);

#endif

/* What the command line of `invert` asks for, with its files loaded. */
#ifndef RECON_INPUTS_H
#define RECON_INPUTS_H

#include <aomatmul/invert.h>

#include "kit/arguments.h"

/* Indexed by aom_invert_method, and ended by NULL. */
extern const char *const recon_methods[];

typedef struct recon_inputs {
    aom_invert_mirror mirrors[AOM_INVERT_MOST_MIRRORS];
    aom_invert_problem problem;
    aom_invert_options options;
} recon_inputs;

/* Reads no file, and leaves each one's path as its operand's name. */
int recon_inputs_parse(const kit_arguments *given, recon_inputs *inputs, aom_error *error);
int recon_inputs_load(recon_inputs *inputs, aom_error *error);
/* Of the arrays. The names stay. */
void recon_inputs_free(recon_inputs *inputs);

/* How often an option was given, which must be once for each response, or with `shared` once. */
int recon_inputs_count(const kit_arguments *given, const char *name, bool shared, size_t *count,
                       aom_error *error);

#endif

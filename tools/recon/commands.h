/* The commands of aomatmul-recon. */
#ifndef RECON_COMMANDS_H
#define RECON_COMMANDS_H

#include "offline/program.h"

extern const offline_command recon_invert;
extern const offline_command recon_covariance, recon_mmse, recon_budget, recon_keys;

#endif

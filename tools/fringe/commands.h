/* The commands of aomatmul-fringe. */
#ifndef FRINGE_COMMANDS_H
#define FRINGE_COMMANDS_H

#include "offline/program.h"

extern const offline_command fringe_simulate, fringe_solve, fringe_track;

#endif

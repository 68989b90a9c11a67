/* `aomatmul-ctl stream ...`, which needs no daemon. */
#ifndef TOOLS_CTL_STREAM_COMMANDS_H
#define TOOLS_CTL_STREAM_COMMANDS_H

#include <stdbool.h>

#include <aomatmul/error.h>

/* argv[0] is the word after "stream". Prints to standard output and returns the exit status: 0, or
 * 1 (failure) or 2 (wrong usage) with a message that is safe to print. */
int ctl_stream_command(int argc, char **argv, bool json, aom_error *error);
void ctl_stream_list_commands(void);

#endif

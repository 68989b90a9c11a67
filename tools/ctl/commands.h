/* The table of commands. */
#ifndef CTL_COMMANDS_H
#define CTL_COMMANDS_H

#include "ctl/ctl.h"

void ctl_list_commands(void);
/* Runs the command that words[0] names, and returns the exit status. `words` ends with NULL. */
int ctl_dispatch(ctl_session *session, int count, char **words, aom_error *error);

#endif

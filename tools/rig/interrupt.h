/* Lets a program clean up before Ctrl-C ends it. */
#ifndef RIG_INTERRUPT_H
#define RIG_INTERRUPT_H

#include "base/error.h"

/* From now on SIGINT, SIGTERM and SIGHUP only make the rig's waits fail with EINTR. */
void rig_interrupt_catch(void);
/* EINTR once such a signal has come. Makes no system call. */
int rig_interrupt_check(aom_error *error);
/* Dies of that signal, if one came, so that a shell loop around the program ends too. */
void rig_interrupt_resume(void);

#endif

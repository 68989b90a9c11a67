/* Ctrl-C during long work, some of which is inside libraries that cannot be asked to stop. */
#ifndef KIT_STOP_H
#define KIT_STOP_H

#include <stdbool.h>

/* From now on SIGINT, SIGTERM and SIGHUP ask the work to stop, and end the program a second later
 * if it has not. */
void kit_stop_watch(void);
bool kit_stop_asked(void);
/* From now on there are files to clear away, so the program is left to end by itself. */
void kit_stop_be_patient(void);
/* Such a signal was the work's proper end, so the program exits as it would without one. */
void kit_stop_accept(void);
/* Dies of that signal, if one came, so that a shell loop around the program ends too. */
void kit_stop_obey(void);

#endif

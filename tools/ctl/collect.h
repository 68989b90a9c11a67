/* Running a command that collects frames: its progress, its pipe if it has one, and Ctrl-C. */
#ifndef CTL_COLLECT_H
#define CTL_COLLECT_H

#include "ctl/ctl.h"

typedef enum ctl_flow {
    CTL_MORE,    /* something was read */
    CTL_DRY,     /* nothing is there just now */
    CTL_DRAINED, /* nothing more can come */
    CTL_ENOUGH,  /* something was read, but the command should end */
} ctl_flow;

typedef struct ctl_tap {
    int pipe; /* does not block */
    ctl_flow (*read)(void *context);
    void *context;
} ctl_tap;

/* Sends the request, clears it, and waits for the result. `tap` may be NULL. A signal asks the
 * daemon to end early, and gives EINTR unless a result comes even so; *interrupted, if wanted,
 * tells of it either way. Signals stay blocked, so that the caller can finish its file. */
int ctl_collect(ctl_session *session, aom_message *request, const ctl_tap *tap, aom_message *result,
                bool *interrupted, aom_error *error);

#endif

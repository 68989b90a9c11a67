/* What aomatmul-ctl's commands share. */
#ifndef CTL_CTL_H
#define CTL_CTL_H

#include "control/client.h"

enum {
    CTL_FAILED = 1,
    CTL_WRONG_USAGE = 2,
};

typedef struct ctl_session {
    const char *socket;
    bool json;
    const char *command;
    json_t *options; /* the command's own that were given, under their names in the protocol */
    aom_control *control;
} ctl_session;

/* `words` follow the command's name, and end with NULL. Returns 0 or an errno value. */
typedef int ctl_command(ctl_session *session, char **words, aom_error *error);

ctl_command ctl_status, ctl_top, ctl_record, ctl_doctor;
ctl_command ctl_change, ctl_load_one, ctl_revert, ctl_switch;
ctl_command ctl_take_reference, ctl_measure_response, ctl_measure_delay;
/* These look for wrong usage, before the daemon is asked anything. */
ctl_command ctl_check_change, ctl_check_status, ctl_check_response;

/* The daemon's status, of one loop or of all for NULL. */
int ctl_fetch_status(ctl_session *session, const char *loop, json_t **status, aom_error *error);
/* The session's command, with those of its options that are for the daemon. */
aom_message ctl_request(const ctl_session *session, const char *loop);

#endif

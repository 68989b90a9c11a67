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
    aom_orientation orientation;
    aom_control *control;
} ctl_session;

/* `words` follow the command's name, and end with NULL. Returns 0 or an errno value. */
typedef int ctl_command(ctl_session *session, char **words, aom_error *error);

ctl_command ctl_status, ctl_load_matrix, ctl_load_reference;

/* The daemon's status, of one loop or of all for NULL. */
int ctl_fetch_status(ctl_session *session, const char *loop, json_t **status, aom_error *error);
void ctl_print_json(const json_t *value);

#endif

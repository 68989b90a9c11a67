/* Reading files for a running loop, into a request. */
#ifndef CTL_CHANGE_FILES_H
#define CTL_CHANGE_FILES_H

#include "array/fit.h"
#include "ctl/ctl.h"

/* A loop's "input" or "output", from its status. */
aom_side ctl_side_of(const json_t *loop, const char *role);

/* Each adds the image that fits, and tells which it was. Where only the way round is open, the
 * orientation stays AOM_ORIENTATION_AUTO: the daemon knows more, or may yet learn it. */
int ctl_add_matrix(aom_message *request, const char *key, const char *path,
                   const aom_matrix_job *job, aom_reading *reading, aom_error *error);
int ctl_add_vector(aom_message *request, const char *key, const char *path, const aom_side *side,
                   aom_reading *reading, aom_error *error);

#endif

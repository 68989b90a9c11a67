/* Telling the operator that a change has reversed the command's sign. */
#ifndef CTL_CHANGE_SIGN_H
#define CTL_CHANGE_SIGN_H

#include <jansson.h>

/* Takes one loop's status from before and after. Warns if a filter has come or gone. */
void ctl_warn_of_sign(const json_t *before, const json_t *after);

#endif

/* Signals as a descriptor to poll. */
#ifndef CTL_SIGNALS_H
#define CTL_SIGNALS_H

#include "base/error.h"

/* For the rest of the program, SIGINT, SIGTERM, SIGHUP and `more`, a list that ends with 0 or is
 * NULL, only make the descriptor readable. */
int ctl_signals_divert(const int *more, int *descriptor, aom_error *error);
/* The next that has come, or 0. */
int ctl_signals_take(int descriptor);

#endif

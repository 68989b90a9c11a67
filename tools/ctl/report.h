/* Printing what the daemon said. */
#ifndef CTL_REPORT_H
#define CTL_REPORT_H

#include "base/error.h"

/* Like printf, but no control character gets through, not even a line feed. */
void ctl_print(const char *format, ...) AOM_PRINTF(1, 2);

#endif

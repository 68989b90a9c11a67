/* One line to standard error, in the form the journal wants when it is listening. For programs
 * only, and never on a frame's path. */
#ifndef AOM_BASE_LOG_H
#define AOM_BASE_LOG_H

#include <stdint.h>

#include "base/error.h"

/* syslog's numbers. */
typedef enum aom_log_level {
    AOM_LOG_ERROR = 3,
    AOM_LOG_WARNING = 4,
    AOM_LOG_INFO = 6,
} aom_log_level;

/* Never waits for a reader: lines are held back while it stalls. Those of a flood are dropped, as
 * base/throttle.h says, and counted in a later line. */
void aom_log(aom_log_level level, const char *format, ...) AOM_PRINTF(2, 3);
/* Writes the counts and the lines that are still owed, waiting so long for the reader. exit() does
 * this too, with little patience; _exit() does not. */
void aom_log_flush(int64_t patience);

#endif

/* What /proc tells of another process. */
#ifndef AOM_BASE_PROC_H
#define AOM_BASE_PROC_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether its `file`, such as "environ", has an entry that begins with these `length` bytes. Each
 * entry ends with its `separator`, so a length that takes that in asks for a whole one. */
bool aom_proc_has_entry(pid_t process, const char *file, int separator, const char *start,
                        size_t length);

#endif

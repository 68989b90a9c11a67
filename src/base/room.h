/* How much more memory there is. The kernel promises memory that it does not have, and kills the
 * process that comes for it, so a large allocation that succeeds proves nothing. */
#ifndef AOM_BASE_ROOM_H
#define AOM_BASE_ROOM_H

#include <stddef.h>

/* Bytes that the host has available. */
size_t aom_room_of_host(void);
/* No more than that, and than what this process's `ulimit -v` and control groups leave it. */
size_t aom_room_of_process(void);

#endif

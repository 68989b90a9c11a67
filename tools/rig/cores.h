/* Choosing cores for threads that spin. */
#ifndef RIG_CORES_H
#define RIG_CORES_H

#include <stdbool.h>
#include <stddef.h>

/* Extends the first `given` of `cores` to `wanted`, from those that this thread may use: on
 * physical cores of their own where possible, and then in the first one's package. False if there
 * are too few. */
bool rig_cores_choose(int *cores, size_t given, size_t wanted);
/* Whether any two of them are threads of one physical core. */
bool rig_cores_have_siblings(const int *cores, size_t count);

#endif

/* A stream that a live command uses, and outlives: one that is absent, unfit or replaced is named
 * in the log, and tried again. */
#ifndef FRINGE_PORT_H
#define FRINGE_PORT_H

#include <aomatmul/stream.h>
#include <aomatmul/visibility.h>

#include "base/clock.h"
#include "kit/arguments.h"
#include "stream/cursor.h"

/* Streams and options give lengths in micrometres. */
#define FRINGE_MICROMETRE 1e-6
/* How often ports are tended. */
#define FRINGE_TENDING (50 * AOM_MS)

typedef enum fringe_use {
    FRINGE_READ,
    FRINGE_AWAIT, /* read, with a semaphore to wait on */
    FRINGE_WRITE, /* float32, by this process alone; created if it is absent */
} fringe_use;

typedef struct fringe_port {
    const char *role;      /* for messages */
    const char *directory; /* must outlast the port, as must the name */
    const char *name;      /* NULL for a stream that was not asked for */
    fringe_use use;
    aom_shape shape; /* a vector's; or baselines, channels and 2; no axes for any */

    aom_stream *stream; /* NULL while it cannot be used */
    int semaphore;
    aom_stall stall;
    bool stalled;
    aom_error trouble; /* as last logged */
} fringe_port;

/* The folder of the streams, from --shm-dir or as milk finds it. */
int fringe_port_directory(const kit_arguments *given, const char **directory, aom_error *error);
/* That the names are possible, and no two the same. */
int fringe_ports_check(const fringe_port *ports, size_t count, aom_error *error);

aom_shape fringe_vector_shape(size_t length);
aom_shape fringe_visibility_shape(size_t baselines, size_t channels);

/* False, with the cause logged, if an open stream has to be closed. Another thread may be using
 * it. */
bool fringe_port_verify(fringe_port *port);
/* Opens it if it is closed. True if it is then open, or was not asked for. */
bool fringe_port_open(fringe_port *port);
void fringe_port_close(fringe_port *port);
/* All of those, for a port that only this thread uses. True if it has just been opened. */
bool fringe_port_tend(fringe_port *port);

/* Copies a frame as doubles. False if it was torn. Fit for a frame's path. */
bool fringe_port_take(const fringe_port *port, const aom_frame *frame, double *values);

#endif

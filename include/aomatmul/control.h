/* The client side of the daemon's control socket. docs/protocol.md describes the protocol. */
#ifndef AOMATMUL_CONTROL_H
#define AOMATMUL_CONTROL_H

#include <stdint.h>

#include "array.h"
#include "error.h"

#define AOM_DEFAULT_SOCKET "/run/aomatmul/control.sock"

/* One connection, for one thread at a time. */
typedef struct aom_control aom_control;

AOM_API int aom_control_connect(const char *socket_path, aom_control **control, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_control_close(aom_control *control);

/* Each call below sets *reply, if that is wanted, to JSON text that the caller frees. */

/* The status of one loop, or of all for NULL. */
AOM_API int aom_control_status(aom_control *control, const char *loop, char **reply,
                               aom_error *error);
/* Replaces one array, such as "matrix", and returns once the change is in effect. The
 * array may have any real type. For a matrix, AOM_ORIENTATION_AUTO means the loop's setting. */
AOM_API int aom_control_load(aom_control *control, const char *loop, const char *key,
                             const aom_array *array, aom_orientation orientation, char **reply,
                             aom_error *error);

typedef struct aom_keyed_array {
    const char *key;
    const aom_array *array;
    aom_orientation orientation;
} aom_keyed_array;

typedef struct aom_progress {
    int64_t done, total;
} aom_progress;

/* All but `json` may be left zero. */
typedef struct aom_call {
    const char *json; /* {"command": "set", "loop": "ho", "values": {"filter.gain": 0.4}} */
    const aom_keyed_array *arrays; /* their labels are added to the JSON */
    size_t array_count;
    const int *descriptors; /* such as the pipe of a `record`; they stay the caller's to close */
    size_t descriptor_count;
    /* Returning false ends the command early, after which the connection can only be closed. */
    bool (*progress)(void *context, aom_progress progress);
    void *context;
    aom_array *returned; /* gets the reply's array, for aom_array_free; all zeros if it has none */
} aom_call;

/* Sends any request, and waits for its result. */
AOM_API int aom_control_request(aom_control *control, const aom_call *call, char **reply,
                                aom_error *error);
/* Asks the command to end early. Its reply still comes, but no other request can follow. Another
 * thread may call this while one waits for that reply. */
AOM_API void aom_control_cancel(aom_control *control);

#endif

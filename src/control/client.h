/* The control client in jansson's terms, for this project's own programs. */
#ifndef AOM_CONTROL_CLIENT_H
#define AOM_CONTROL_CLIENT_H

#include <aomatmul/control.h>

#include "control/wire.h"

/* Starts a request, which is cleared by aom_control_call or aom_message_clear. `loop` may be NULL.
 */
aom_message aom_request_create(const char *command, const char *loop);
int aom_request_add_array(aom_message *request, const char *key, const aom_array *array,
                          aom_orientation orientation, aom_error *error);
/* Adds a copy of the descriptor. Arrays must come first. */
int aom_request_add_descriptor(aom_message *request, int descriptor, aom_error *error);
/* Sends the request, clears it, and waits for the result, which the caller owns. */
int aom_control_call(aom_control *control, aom_message *request, json_t **result, aom_error *error);

/* The same in steps, for a caller that polls the socket among other things. */
int aom_control_send(aom_control *control, aom_message *request, aom_error *error);
int aom_control_socket(const aom_control *control);
/* Takes one line: either the result and its descriptors, or progress, which leaves no body. */
int aom_control_receive(aom_control *control, aom_message *result, aom_progress *progress,
                        aom_error *error);
/* The array that came with a result, for aom_parcel_close. */
int aom_result_open_array(const aom_message *result, aom_array *array, aom_error *error);

#endif

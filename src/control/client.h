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
/* Sends the request, clears it, and waits for the result, which the caller owns. */
int aom_control_call(aom_control *control, aom_message *request, json_t **result, aom_error *error);

#endif

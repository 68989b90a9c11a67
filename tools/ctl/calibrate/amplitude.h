/* The size of a poke. */
#ifndef CTL_CALIBRATE_AMPLITUDE_H
#define CTL_CALIBRATE_AMPLITUDE_H

#include "ctl/ctl.h"

#define CTL_DEFAULT_AMPLITUDE 0.01 /* in the mirror's units */

/* As ctl_request, with an amplitude even if none was given. */
static inline aom_message ctl_poking_request(const ctl_session *session, const char *loop)
{
    aom_message request = ctl_request(session, loop);
    if (!json_object_get(request.body, "amplitude"))
        json_object_set_new(request.body, "amplitude", json_real(CTL_DEFAULT_AMPLITUDE));
    return request;
}

#endif

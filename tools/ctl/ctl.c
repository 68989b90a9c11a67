#include "ctl/ctl.h"

#include "ctl/options.h"

int ctl_fetch_status(ctl_session *session, const char *loop, json_t **status, aom_error *error)
{
    aom_message request = aom_request_create("status", loop);
    return aom_control_call(session->control, &request, status, error);
}

aom_message ctl_request(const ctl_session *session, const char *loop)
{
    aom_message request = aom_request_create(session->command, loop);
    for (const ctl_option *it = ctl_options; it->name; it++)
        if (!it->local && json_object_get(session->options, it->name))
            json_object_set(request.body, it->name, json_object_get(session->options, it->name));
    return request;
}

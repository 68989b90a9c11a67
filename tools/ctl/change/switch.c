/* `open-loop`, `close-loop` and `zero`. */
#include "ctl/ctl.h"
#include "ctl/fields.h"
#include "kit/print.h"

static void report(const ctl_session *session, const json_t *loop)
{
    kit_print(stdout, "%s: %s", ctl_text_at(loop, "name"), ctl_text_at(loop, "state"));
    if (ctl_has(loop, "reason"))
        kit_print(stdout, ": %s", ctl_text_at(loop, "reason"));
    else if (ctl_has(session->options, "frames"))
        printf(" for %lld frames", ctl_count_at(session->options, "frames"));
    putchar('\n');
}

int ctl_switch(ctl_session *session, char **words, aom_error *error)
{
    json_t *loop = NULL;
    aom_message request = ctl_request(session, words[0]);
    int code = aom_control_call(session->control, &request, &loop, error);
    if (code == 0 && session->json)
        kit_print_json(loop);
    else if (code == 0)
        report(session, loop);
    json_decref(loop);
    return code;
}

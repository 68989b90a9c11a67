/* `status`. */
#include "ctl/ctl.h"
#include "ctl/fields.h"
#include "ctl/view/figures.h"
#include "kit/print.h"

int ctl_check_status(ctl_session *session, char **words, aom_error *error)
{
    (void)words;
    if (session->json && ctl_has(session->options, "prometheus"))
        return aom_fail(error, EINVAL, "give --json or --prometheus, not both");
    return 0;
}

int ctl_status(ctl_session *session, char **words, aom_error *error)
{
    json_t *status = NULL;
    int code = ctl_fetch_status(session, words[0], &status, error);
    if (code != 0)
        return code;
    if (session->json) {
        kit_print_json(status);
    } else if (ctl_has(session->options, "prometheus")) {
        ctl_print_prometheus(status);
    } else {
        ctl_print_daemon(stdout, status);
        for (size_t i = 0; ctl_loop_at(status, i); i++)
            ctl_print_loop(stdout, ctl_loop_at(status, i), false);
    }
    json_decref(status);
    return 0;
}

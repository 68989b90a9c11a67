/* `measure-delay`. */
#include "ctl/calibrate/amplitude.h"
#include "ctl/collect.h"
#include "ctl/fields.h"
#include "kit/print.h"

static void report(const char *loop, const json_t *result)
{
    kit_line("%s: the delay is %.2f frames, from steps of %g", loop,
             ctl_number_at(result, "delay_frames"), ctl_number_at(result, "amplitude"));
    fputs("  step response:", stdout);
    size_t i;
    const json_t *share;
    json_array_foreach(json_object_get(result, "step_response"), i, share)
        printf(" %.2f", json_number_value(share));
    putchar('\n');
}

int ctl_measure_delay(ctl_session *session, char **words, aom_error *error)
{
    aom_message request = ctl_poking_request(session, words[0]), result;
    int code = ctl_collect(session, &request, NULL, &result, NULL, error);
    if (code == 0 && session->json)
        kit_print_json(result.body);
    else if (code == 0)
        report(words[0], result.body);
    aom_message_clear(&result);
    return code;
}

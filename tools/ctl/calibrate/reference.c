/* `take-reference`. */
#include "ctl/collect.h"
#include "ctl/fields.h"
#include "kit/print.h"

#define DEFAULT_FRAMES 100

int ctl_take_reference(ctl_session *session, char **words, aom_error *error)
{
    aom_message request = ctl_request(session, words[0]), result;
    long long frames = ctl_has(session->options, "frames")
                           ? ctl_count_at(session->options, "frames")
                           : DEFAULT_FRAMES;
    json_object_set_new(request.body, "frames", json_integer(frames));
    int code = ctl_collect(session, &request, NULL, &result, NULL, error);
    if (code == 0 && session->json)
        kit_print_json(result.body);
    else if (code == 0)
        kit_line("%s: the reference is now the mean of %lld frame%s", words[0], frames,
                 frames == 1 ? "" : "s");
    aom_message_clear(&result);
    return code;
}

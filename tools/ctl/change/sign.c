#include "ctl/change/sign.h"

#include <string.h>

#include "base/log.h"
#include "ctl/fields.h"

static bool has_filter(const json_t *loop)
{
    return ctl_has(json_object_get(loop, "settings"), "filter.gain");
}

void ctl_warn_of_sign(const json_t *before, const json_t *after)
{
    if (has_filter(before) == has_filter(after))
        return;
    const char *name = ctl_text_at(after, "name"), *state = ctl_text_at(after, "state");
    fflush(stdout);
    aom_log(AOM_LOG_WARNING, "%s: %s. The loop is now %s%s", name,
            has_filter(after)
                ? "the new filter brings the feedback's minus sign: c = mult * c - gain * y"
                : "the feedback's minus sign has gone with the filter: c = +y",
            state, strcmp(state, "open") == 0 ? "; close-loop closes it" : "");
}

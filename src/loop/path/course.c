#include "loop/path/course.h"

const char *aom_cause_text(aom_cause cause)
{
    static const char *const texts[] = {
        [AOM_CLOSED] = "closed",
        [AOM_CAUSE_START] = "it starts open; `close-loop` closes it",
        [AOM_CAUSE_RESTART] = "it was open or in fault before the daemon restarted",
        [AOM_CAUSE_DAMAGED_STATE] = "its stored state was damaged, and has been set aside",
        [AOM_CAUSE_OPERATOR] = "opened by `open-loop`",
        [AOM_CAUSE_ZERO] = "opened by `zero`",
        [AOM_CAUSE_COUNT] = "it has run the frames that `close-loop` asked for",
        [AOM_CAUSE_FOREIGN_WRITE] = "another process wrote its output",
        [AOM_CAUSE_REATTACHED] = "a stream was reattached",
        [AOM_CAUSE_GAP] = "the camera paused for longer than `max_gap`",
        [AOM_CAUSE_FILTER] = "the filter was added or removed, which reverses the command's sign",
        [AOM_CAUSE_FAULT] = "a device failed",
        [AOM_CAUSE_TRIP_REJECTED] =
            "tripped: `trip.rejected` frames in a row were rejected, torn or late",
        [AOM_CAUSE_TRIP_CLIPPED] = "tripped: more than `trip.clipped` actuators were clipped",
        [AOM_CAUSE_TRIP_FLUX] = "tripped: the flux fell below `trip.flux`",
        [AOM_CAUSE_TRIP_STROKE] = "tripped: a command would have exceeded `trip.stroke`",
    };
    return texts[cause];
}

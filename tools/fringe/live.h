/* simulate --live: the instrument, played on streams. */
#ifndef FRINGE_LIVE_H
#define FRINGE_LIVE_H

#include "offline/run.h"

extern const kit_option fringe_live_options[];

int fringe_live(offline_run *run, aom_error *error);

#endif

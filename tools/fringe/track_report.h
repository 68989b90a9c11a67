/* What `track` says, while it runs and at its end. */
#ifndef FRINGE_TRACK_REPORT_H
#define FRINGE_TRACK_REPORT_H

#include "fringe/track_path.h"

/* What the log has been told. Starts as zeros. */
typedef struct track_news {
    uint64_t lost, jumps;
    unsigned groups;
    bool any;
} track_news;

/* Logs what has changed. */
void track_tell(track_news *news, const track_path *path);
int track_report(const track_tally *tally, bool json, aom_error *error);

#endif

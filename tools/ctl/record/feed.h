/* The telemetry that `record` reads from its pipe. docs/protocol.md describes it. */
#ifndef CTL_RECORD_FEED_H
#define CTL_RECORD_FEED_H

#include <aomatmul/sync.h>

#include "ctl/collect.h"

typedef struct ctl_layout {
    aom_type type;
    aom_shape pixels, modes, command;
    int64_t clock_offset;
} ctl_layout;

/* The pointers are not aligned, and hold until the next read. */
typedef struct ctl_frame {
    aom_sync_row row;
    int64_t lost;
    const char *pixels, *modes, *state, *command;
} ctl_frame;

typedef struct ctl_feed {
    int pipe;
    ctl_layout layout;
    size_t record; /* bytes in one; 0 until the layout has come */
    char *buffer;
    size_t start, end, room;
} ctl_feed;

/* Makes the pipe, and adds its writing end to the request. Whatever the result, close the feed. */
int ctl_feed_open(ctl_feed *feed, aom_message *request, aom_error *error);
/* Reads once, without blocking. After an error the flow is CTL_DRAINED, and the pipe is closed. */
int ctl_feed_read(ctl_feed *feed, ctl_flow *flow, aom_error *error);
/* False if no whole frame is left of what was read. Take them all before reading again. */
bool ctl_feed_next(ctl_feed *feed, ctl_frame *frame);
void ctl_feed_close(ctl_feed *feed);

#endif

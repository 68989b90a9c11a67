/* The `stream` commands, one function each. They return 0 or an errno value. */
#ifndef TOOLS_CTL_STREAM_ACTIONS_H
#define TOOLS_CTL_STREAM_ACTIONS_H

#include <stdbool.h>

#include <jansson.h>

#include <aomatmul/stream.h>

typedef struct ctl_stream_request {
    const char *directory;
    const char *name, *file; /* NULL where the command takes none */
    bool json;
} ctl_stream_request;

int ctl_stream_list(const ctl_stream_request *request, aom_error *error);
int ctl_stream_info(const ctl_stream_request *request, aom_error *error);
int ctl_stream_read(const ctl_stream_request *request, aom_error *error);
int ctl_stream_write(const ctl_stream_request *request, aom_error *error);

json_t *ctl_stream_summary(const aom_stream *stream);

#endif

/* From the bytes of a line to a JSON object. */
#ifndef AOM_CONTROL_PARSE_H
#define AOM_CONTROL_PARSE_H

#include <stddef.h>

#include "base/error.h"
#include "base/json.h"

#define AOM_MAX_REQUEST_BYTES ((size_t)64 << 10)
#define AOM_MAX_REQUEST_DEPTH 16
/* Members and elements. Parsed, an empty object takes a hundred times the bytes of its text. */
#define AOM_MAX_REQUEST_VALUES 1024
#define AOM_MAX_REPLY_BYTES ((size_t)16 << 20)

/* Takes any bytes. Leaves *body NULL if it fails. */
typedef int aom_parser(const char *line, size_t length, json_t **body, aom_error *error);

/* What is past the limits above is refused before anything is allocated. */
aom_parser aom_parse_request;
aom_parser aom_parse_reply;

#endif

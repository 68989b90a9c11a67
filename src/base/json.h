/* What jansson leaves to its callers. */
#ifndef AOM_BASE_JSON_H
#define AOM_BASE_JSON_H

#include <jansson.h>

/* Unlike json_string, takes any bytes: if they are not UTF-8, those outside ASCII become '?'. */
json_t *aom_json_text(const char *text);

#endif

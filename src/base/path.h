/* File names as values. */
#ifndef AOM_BASE_PATH_H
#define AOM_BASE_PATH_H

#include <limits.h>

#include "base/error.h"

typedef struct aom_path_text {
    char text[PATH_MAX];
} aom_path_text;

/* Empty if it would be too long, so that using it fails. */
aom_path_text aom_path_format(const char *format, ...) AOM_PRINTF(1, 2);

#endif

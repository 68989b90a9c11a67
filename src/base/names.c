#include "base/names.h"

#include <stdio.h>
#include <string.h>

int aom_name_find(const char *const *names, const char *name, int *value, aom_error *error)
{
    char choices[256] = "";
    for (int i = 0; names[i]; i++) {
        if (strcmp(names[i], name) == 0) {
            *value = i;
            return 0;
        }
        size_t used = strlen(choices);
        const char *separator = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        snprintf(choices + used, sizeof choices - used, "%s\"%s\"", separator, names[i]);
    }
    return aom_fail(error, EINVAL, "must be %s, not \"%s\"", choices, name);
}

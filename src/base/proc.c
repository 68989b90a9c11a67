#include "base/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"

bool aom_proc_has_entry(pid_t process, const char *file, int separator, const char *start,
                        size_t length)
{
    FILE *entries = fopen(aom_path_format("/proc/%d/%s", (int)process, file).text, "re");
    char *entry = NULL;
    bool found = false;
    for (size_t room = 0; entries && !found && getdelim(&entry, &room, separator, entries) > 0;)
        found = strncmp(entry, start, length) == 0;
    free(entry);
    if (entries)
        fclose(entries);
    return found;
}

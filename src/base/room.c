#include "base/room.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/path.h"

/* What follows `key` on the first line that begins with it. */
static bool find_line(const char *path, const char *key, aom_path_text *rest)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        const char *start = line + strlen(key);
        start += strspn(start, " \t");
        *rest = aom_path_format("%.*s", (int)strcspn(start, "\n"), start);
    }
    return found;
}

static size_t find_number(const char *path, const char *key, size_t otherwise)
{
    aom_path_text rest;
    bool found = find_line(path, key, &rest) && isdigit((unsigned char)*rest.text);
    return found ? strtoull(rest.text, NULL, 10) : otherwise;
}

static size_t left_of(size_t limit, size_t used)
{
    return limit > used ? limit - used : 0;
}

size_t aom_room_of_host(void)
{
    size_t all = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return find_number("/proc/meminfo", "MemAvailable:", all >> 10) << 10;
}

/* Cached files count towards a group's limit too, but are given up on demand. */
static size_t room_of_groups(void)
{
    size_t room = SIZE_MAX;
    aom_path_text group;
    if (!find_line("/proc/self/cgroup", "0::", &group))
        return room;
    for (char *end = strchr(group.text, '\0'); end; end = strrchr(group.text, '/')) {
        *end = '\0';
        aom_path_text limit = aom_path_format("/sys/fs/cgroup%s/memory.max", group.text);
        aom_path_text uses = aom_path_format("/sys/fs/cgroup%s/memory.stat", group.text);
        size_t used = find_number(uses.text, "anon ", 0) + find_number(uses.text, "shmem ", 0);
        room = aom_min_size(room, left_of(find_number(limit.text, "", SIZE_MAX), used));
    }
    return room;
}

size_t aom_room_of_process(void)
{
    size_t room = aom_min_size(aom_room_of_host(), room_of_groups());
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return room;
    size_t mapped = find_number("/proc/self/status", "VmSize:", 0) << 10;
    return aom_min_size(room, left_of(limit.rlim_cur, mapped));
}

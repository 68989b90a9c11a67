#include "soak/census.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "mock/spy.h"

enum {
    LOOKS = 4,
    /* Each comes with a status and some frames, so a slow daemon is given longer. */
    LOOKS_BEFORE_FAILING = 200,
};

/* The daemon keeps a worker for each request that it has had at once, and a thread for its log from
 * the first flood on, each with a stack and an arena. An arena keeps the pages of its busiest
 * moment, so the bytes in use are the finer measure. A sanitizer's allocator keeps what is freed,
 * and finds leaks by itself. */
static const struct {
    const char *name;
    long slack;
    bool of_the_allocator;
} holdings[HOLDINGS] = {
    [ALLOCATED] = {"allocated bytes", 65536, true},
    [MEMORY] = {"private memory, KiB", 4096, true},
    [MAPPINGS] = {"mappings", 24, true},
    [FILE_MAPPINGS] = {"mappings of files", 0, false},
    [DESCRIPTORS] = {"descriptors", 0, false},
    [THREADS] = {"threads", 0, false},
    [SPARE_THREADS] = {"threads started on demand", 4, false},
    [STATE_FILES] = {"files of state", 0, false},
    [STATE_BYTES] = {"their bytes, less the journals", 2048, false},
};

static bool is_judged(holding which)
{
    return !(SPY_SANITIZED && holdings[which].of_the_allocator);
}

static void count_memory(pid_t pid, census *into)
{
    FILE *file = fopen(aom_path_format("/proc/%d/smaps", pid).text, "re");
    assert_non_null(file);
    for (char line[PATH_MAX + 100]; fgets(line, sizeof line, file);) {
        if (strncmp(line, "Anonymous:", 10) == 0 || strncmp(line, "Swap:", 5) == 0)
            into->count[MEMORY] += strtol(strchr(line, ':') + 1, NULL, 10);
        if (line[strspn(line, "0123456789abcdef")] != '-')
            continue;
        into->count[MAPPINGS]++;
        into->count[FILE_MAPPINGS] += strchr(line, '/') != NULL;
    }
    fclose(file);
}

static void count_descriptor(const char *path, census *into)
{
    (void)path;
    into->count[DESCRIPTORS]++;
}

static void count_thread(const char *path, census *into)
{
    char name[32] = "";
    FILE *file = fopen(path, "re");
    if (file && fgets(name, sizeof name, file))
        into->count[strcmp(name, "client\n") == 0 || strcmp(name, "log\n") == 0 ? SPARE_THREADS
                                                                                : THREADS]++;
    if (file)
        fclose(file);
}

/* `changes.log` is never trimmed. */
static void count_state(const char *path, census *into)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return;
    into->count[STATE_FILES]++;
    into->count[STATE_BYTES] += strstr(path, "/changes.log") ? 0 : status.st_size;
}

static void count_each(const char *pattern, void (*count)(const char *, census *), census *into)
{
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        count(found.gl_pathv[i], into);
    globfree(&found);
}

/* Lowers `least` to what is found. */
static void look(soak *self, census *least)
{
    soak_flow_until_alone(self);
    long allocated = soak_allocated(self);
    soak_flow_until_alone(self);
    soak_flow(self, 16);
    pid_t pid = self->scene->daemon.process.pid;
    census now = {.count[ALLOCATED] = allocated};
    count_memory(pid, &now);
    count_each(aom_path_format("/proc/%d/fd/*", pid).text, count_descriptor, &now);
    count_each(aom_path_format("/proc/%d/task/*/comm", pid).text, count_thread, &now);
    count_each(rig_scratch_file(&self->scene->scratch, "state/{,*/}{*,.[!.]*}").text, count_state,
               &now);
    for (holding i = 0; i < HOLDINGS; i++)
        if (least->count[i] == 0 || now.count[i] < least->count[i])
            least->count[i] = now.count[i];
}

census census_take(soak *self)
{
    census least = {0};
    for (int i = 0; i < LOOKS; i++)
        look(self, &least);
    return least;
}

/* "" if nothing has. */
static aom_path_text what_has_grown(const census *first, const census *now)
{
    aom_path_text list = {""};
    for (holding i = 0; i < HOLDINGS; i++)
        if (is_judged(i) && now->count[i] > first->count[i] + holdings[i].slack)
            list = aom_path_format("%s\nLEAK: %s: from %ld to %ld", list.text, holdings[i].name,
                                   first->count[i], now->count[i]);
    return list;
}

census census_check(soak *self, const census *first)
{
    census least = census_take(self);
    for (int looks = 0; what_has_grown(first, &least).text[0]; looks++) {
        if (looks == LOOKS_BEFORE_FAILING)
            fail_because("the daemon is not flat:%s", what_has_grown(first, &least).text);
        look(self, &least);
    }
    return least;
}

void census_print(const census *first, const census *last)
{
    printf("\n%-32s %10s %10s %10s\n", "the daemon's", "warm", "at the end", "may grow");
    for (holding i = 0; i < HOLDINGS; i++)
        if (is_judged(i))
            printf("%-32s %10ld %10ld %10ld\n", holdings[i].name, first->count[i], last->count[i],
                   holdings[i].slack);
}

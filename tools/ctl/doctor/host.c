/* The kernel's settings that bear on a loop's slowest frame. */
#include <limits.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include <aomatmul/stream.h>

#include "ctl/doctor/findings.h"

#define CPUS "/sys/devices/system/cpu"

typedef struct line {
    bool known;
    char text[512];
} line;

/* The rest of a file's first line that begins with `label`. An empty file has an empty line. */
static line read_line(const char *root, const char *name, const char *label)
{
    char path[PATH_MAX], text[sizeof(line){0}.text];
    line found = {0};
    bool fits = (size_t)snprintf(path, sizeof path, "%s%s", root, name) < sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file)
        return found;
    while (!found.known && fgets(text, sizeof text, file))
        if (strncmp(text, label, strlen(label)) == 0) {
            const char *rest = text + strlen(label);
            rest += strspn(rest, " \t");
            snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(rest, "\n"), rest);
            found.known = true;
        }
    found.known |= !*label && !ferror(file);
    fclose(file);
    return found;
}

static bool read_integer(const line *from, long long *value)
{
    char *end = NULL;
    *value = strtoll(from->text, &end, 10);
    return end != from->text;
}

static void check_governor(const char *root, json_t *findings)
{
    ctl_check check = {findings, "governor", "cpupower frequency-set -g performance"};
    int cores = 0, slow = 0, first = 0;
    line example = {0};
    for (int core = 0; core < CPU_SETSIZE; core++) {
        char name[96];
        snprintf(name, sizeof name, CPUS "/cpu%d/cpufreq/scaling_governor", core);
        line governor = read_line(root, name, "");
        cores += governor.known;
        if (governor.known && strcmp(governor.text, "performance") != 0 && slow++ == 0) {
            example = governor;
            first = core;
        }
    }
    if (cores == 0) {
        check.remedy = "choose the performance profile in the firmware, or on the hypervisor";
        ctl_find(&check, CTL_UNKNOWN, "the kernel shows no governor, as in most virtual machines");
    } else if (slow > 0) {
        ctl_find(&check, CTL_POOR, "%d of %d cores may slow down; core %d has \"%s\"", slow, cores,
                 first, example.text);
    } else {
        ctl_find(&check, CTL_GOOD, "\"performance\" on all %d cores", cores);
    }
}

static void check_isolation(const char *root, json_t *findings)
{
    ctl_check check = {findings, "isolated-cores",
                       "boot with isolcpus=LIST nohz_full=LIST rcu_nocbs=LIST, and name those "
                       "cores in the loop's `cores`"};
    line isolated = read_line(root, CPUS "/isolated", "");
    line tickless = read_line(root, CPUS "/nohz_full", "");
    if (!isolated.known)
        ctl_find(&check, CTL_UNKNOWN, "cannot read " CPUS "/isolated");
    else if (!*isolated.text)
        ctl_find(&check, CTL_POOR, "none, so other tasks may run on a loop's cores");
    /* Some kernels write "(null)" for none. */
    else if (!*tickless.text || *tickless.text == '(')
        ctl_find(&check, CTL_POOR, "%s, but the timer still interrupts them", isolated.text);
    else
        ctl_find(&check, CTL_GOOD, "%s; without timer ticks: %s", isolated.text, tickless.text);
}

static void check_throttling(const char *root, json_t *findings)
{
    ctl_check check = {findings, "rt-throttling", "sysctl kernel.sched_rt_runtime_us=-1"};
    line runtime = read_line(root, "/proc/sys/kernel/sched_rt_runtime_us", "");
    line period = read_line(root, "/proc/sys/kernel/sched_rt_period_us", "");
    long long allowed = 0, every = 0;
    if (!read_integer(&runtime, &allowed) || !read_integer(&period, &every))
        ctl_find(&check, CTL_UNKNOWN, "cannot read kernel.sched_rt_runtime_us and its period");
    else if (allowed < 0 || allowed >= every)
        ctl_find(&check, CTL_GOOD, "off");
    else
        ctl_find(&check, CTL_POOR, "a loop with `priority` may be stopped for %g ms in every %g",
                 (double)(every - allowed) / 1e3, (double)every / 1e3);
}

/* The hard limit counts, since the daemon raises the soft one to it. */
static void check_locking(const char *root, json_t *findings)
{
    ctl_check check = {findings, "locked-memory",
                       "LimitMEMLOCK=infinity in the unit, or `USER - memlock unlimited` in "
                       "/etc/security/limits.conf"};
    line limits = read_line(root, "/proc/self/limits", "Max locked memory");
    line powers = read_line(root, "/proc/self/status", "CapEff:");
    char hard[32];
    if (sscanf(limits.text, "%*s %31s", hard) != 1)
        ctl_find(&check, CTL_UNKNOWN, "cannot read the limit in /proc/self/limits");
    else if (strcmp(hard, "unlimited") == 0)
        ctl_find(&check, CTL_GOOD, "unlimited");
    else if (strtoull(powers.text, NULL, 16) >> CAP_IPC_LOCK & 1)
        ctl_find(&check, CTL_GOOD, "%s bytes, which CAP_IPC_LOCK lifts for this user", hard);
    else
        ctl_find(&check, CTL_POOR, "%s bytes, so a daemon started from here locks nothing", hard);
}

static void check_streams(json_t *findings)
{
    ctl_check check = {findings, "stream-folder",
                       "mount a tmpfs there, or name one in MILK_SHM_DIR and `shm_dir`"};
    const char *folder = aom_stream_directory();
    struct statfs system;
    if (statfs(folder, &system) != 0)
        ctl_find(&check, CTL_UNKNOWN, "%s: %s", folder, strerror(errno));
    else if (system.f_type == TMPFS_MAGIC)
        ctl_find(&check, CTL_GOOD, "%s is a tmpfs", folder);
    else if ((unsigned)system.f_type == RAMFS_MAGIC)
        ctl_find(&check, CTL_GOOD, "%s is a ramfs", folder);
    else
        ctl_find(&check, CTL_POOR, "%s is no tmpfs, so a frame may wait for a disk", folder);
}

static void check_huge_pages(const char *root, json_t *findings)
{
    ctl_check check = {findings, "huge-pages",
                       "echo madvise > /sys/kernel/mm/transparent_hugepage/enabled"};
    line modes = read_line(root, "/sys/kernel/mm/transparent_hugepage/enabled", "");
    if (strstr(modes.text, "[madvise]"))
        ctl_find(&check, CTL_GOOD, "\"madvise\": matrices get them");
    else if (strstr(modes.text, "[always]"))
        ctl_find(&check, CTL_GOOD, "\"always\": matrices get them");
    else if (strstr(modes.text, "[never]"))
        ctl_find(&check, CTL_POOR, "\"never\": matrices lie on small pages");
    else
        ctl_find(&check, CTL_UNKNOWN, "the kernel shows no transparent huge pages");
}

void ctl_examine_host(const char *root, json_t *findings)
{
    check_governor(root, findings);
    check_isolation(root, findings);
    check_throttling(root, findings);
    check_locking(root, findings);
    check_streams(findings);
    check_huge_pages(root, findings);
}

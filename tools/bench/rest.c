#include "bench/rest.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "rig/file.h"
#include "rig/hardware.h"

#define SETTLING_TIME (200 * AOM_MS)
/* Longer than the period over which a GPU's driver averages its load. */
#define WATCHING_TIME (2 * AOM_SECOND)

static int read_memory(pid_t daemon, const char *label, double *megabytes, aom_error *error)
{
    aom_path_text path = aom_path_format("/proc/%d/status", (int)daemon);
    char *status = rig_read_text(path.text);
    const char *line = status ? strstr(status, label) : NULL;
    int code = line ? 0 : aom_fail(error, EIO, "%s does not give the daemon's memory", path.text);
    if (line)
        *megabytes = strtod(line + strlen(label), NULL) * 1024 / 1e6;
    free(status);
    return code;
}

int bench_host_memory(pid_t daemon, double *megabytes, aom_error *error)
{
    return read_memory(daemon, "VmRSS:", megabytes, error);
}

int bench_peak_memory(pid_t daemon, double *megabytes, aom_error *error)
{
    return read_memory(daemon, "VmHWM:", megabytes, error);
}

int bench_rest_measure(pid_t daemon, int device, bench_rest *rest, aom_error *error)
{
    clockid_t clock;
    int code = clock_getcpuclockid(daemon, &clock);
    if (code != 0)
        return aom_fail_system(error, code, "cannot read the daemon's processor time");
    aom_sleep(SETTLING_TIME);
    int64_t start = aom_now(), used = aom_clock_read(clock);
    aom_sleep(WATCHING_TIME);
    rest->cpu_percent =
        100.0 * (double)(aom_clock_read(clock) - used) / (double)(aom_now() - start);
    rest->gpu_percent = rig_gpu_load(device);
    return bench_host_memory(daemon, &rest->memory_mb, error);
}

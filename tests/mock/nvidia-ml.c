/* An NVML with four cards: one well tuned, one badly, one that a hypervisor hides, and one that is
 * too hot. With $MOCK_NVML_UNLOADED it has no driver behind it. */
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

enum {
    NOT_SUPPORTED = 3,
    DRIVER_NOT_LOADED = 9,
    CLOCK_SM = 1,
};

typedef struct card {
    int refusal;
    unsigned clock, persistent, generation, width, reasons;
} card;

static const card cards[] = {{0, 1980, 1, 5, 16, 0},
                             {0, 345, 0, 5, 8, 0x01},
                             {.refusal = NOT_SUPPORTED},
                             {0, 1900, 1, 1, 16, 0x20}};

static int answer(const card *gpu, unsigned *to, unsigned value)
{
    if (gpu->refusal == 0)
        *to = value;
    return gpu->refusal;
}

int nvmlInit_v2(void)
{
    return getenv("MOCK_NVML_UNLOADED") ? DRIVER_NOT_LOADED : 0;
}

int nvmlShutdown(void)
{
    return 0;
}

const char *nvmlErrorString(int code)
{
    return code == NOT_SUPPORTED ? "Not Supported" : "Driver Not Loaded";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = sizeof cards / sizeof *cards;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const card **gpu)
{
    *gpu = &cards[index];
    return 0;
}

int nvmlDeviceGetName(const card *gpu, char *name, unsigned room)
{
    snprintf(name, room, "Mock %td", gpu - cards);
    return 0;
}

int nvmlDeviceGetClockInfo(const card *gpu, int clock, unsigned *value)
{
    return answer(gpu, value, clock == CLOCK_SM ? gpu->clock : 2619);
}

int nvmlDeviceGetMaxClockInfo(const card *gpu, int clock, unsigned *value)
{
    return answer(gpu, value, clock == CLOCK_SM ? 1980 : 2619);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const card *gpu, unsigned long long *reasons)
{
    *reasons = gpu->reasons;
    return gpu->refusal;
}

int nvmlDeviceGetPersistenceMode(const card *gpu, unsigned *value)
{
    return answer(gpu, value, gpu->persistent);
}

int nvmlDeviceGetCurrPcieLinkGeneration(const card *gpu, unsigned *value)
{
    return answer(gpu, value, gpu->generation);
}

int nvmlDeviceGetCurrPcieLinkWidth(const card *gpu, unsigned *value)
{
    return answer(gpu, value, gpu->width);
}

int nvmlDeviceGetMaxPcieLinkGeneration(const card *gpu, unsigned *value)
{
    return answer(gpu, value, 5);
}

int nvmlDeviceGetMaxPcieLinkWidth(const card *gpu, unsigned *value)
{
    return answer(gpu, value, 16);
}

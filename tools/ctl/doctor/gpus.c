/* Each GPU's settings, through NVML, which opens no context on a card that a loop is using. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#include "ctl/doctor/findings.h"

/* From nvml.h, which a host without the toolkit lacks. */
enum {
    CLOCK_SM = 1,
    CLOCK_MEMORY = 2,
    FUNCTION_NOT_FOUND = 13,
    POWER_CAP = 0x04 | 0x80,
    HARDWARE_SLOWDOWN = 0x08,
    HEAT = 0x20 | 0x40,
};

typedef struct card {
    void *library, *handle;
    unsigned index;
    json_t *findings;
} card;

typedef struct label {
    char name[32], remedy[192];
} label;

static const char *explain(void *library, int code)
{
    const char *(*describe)(int) = dlsym(library, "nvmlErrorString");
    return describe ? describe(code) : "NVML gives no reason";
}

static int ask(const card *gpu, const char *function, unsigned *value)
{
    int (*call)(void *, unsigned *) = dlsym(gpu->library, function);
    return call ? call(gpu->handle, value) : FUNCTION_NOT_FOUND;
}

static int ask_clock(const card *gpu, const char *function, int clock, unsigned *megahertz)
{
    int (*call)(void *, int, unsigned *) = dlsym(gpu->library, function);
    return call ? call(gpu->handle, clock, megahertz) : FUNCTION_NOT_FOUND;
}

static ctl_check check_of(const card *gpu, const char *topic, label *text)
{
    snprintf(text->name, sizeof text->name, "gpu%u-%s", gpu->index, topic);
    return (ctl_check){gpu->findings, text->name, text->remedy};
}

static const char *brake(const card *gpu)
{
    int (*call)(void *, unsigned long long *) =
        dlsym(gpu->library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    unsigned long long reasons = 0;
    if (!call || call(gpu->handle, &reasons) != 0)
        return NULL;
    if (reasons & HEAT)
        return "heat";
    if (reasons & POWER_CAP)
        return "its power limit";
    return reasons & HARDWARE_SLOWDOWN ? "its hardware" : NULL;
}

static void check_clocks(const card *gpu)
{
    label text = {.remedy = "see `nvidia-smi -q -d CLOCK` on the machine that owns the card"};
    ctl_check check = check_of(gpu, "clocks", &text);
    unsigned now[2] = {0}, most[2] = {0};
    int code = 0;
    for (int i = 0; code == 0 && i < 2; i++) {
        int clock = i == 0 ? CLOCK_SM : CLOCK_MEMORY;
        code = ask_clock(gpu, "nvmlDeviceGetClockInfo", clock, &now[i]);
        if (code == 0)
            code = ask_clock(gpu, "nvmlDeviceGetMaxClockInfo", clock, &most[i]);
    }
    if (code != 0) {
        ctl_find(&check, CTL_UNKNOWN, "%s", explain(gpu->library, code));
        return;
    }
    const char *cause = brake(gpu);
    /* Many cards compute a step or two below the clocks that they advertise. */
    bool slow = now[0] < 0.9 * most[0] || now[1] < 0.9 * most[1];
    if (cause)
        check.remedy = "see to its cooling and power: `nvidia-smi -q -d PERFORMANCE,POWER`";
    else
        snprintf(text.remedy, sizeof text.remedy,
                 "an idle card slows down; hold it with `nvidia-smi -i %u -lgc %u`, and `-lmc %u` "
                 "if the memory is slow",
                 gpu->index, most[0], most[1]);
    ctl_find(&check, cause || slow ? CTL_POOR : CTL_GOOD,
             "multiprocessors at %u of %u MHz, memory at %u of %u MHz%s%s", now[0], most[0], now[1],
             most[1], cause ? "; slowed by " : "", cause ? cause : "");
}

static void check_persistence(const card *gpu)
{
    label text;
    ctl_check check = check_of(gpu, "persistence", &text);
    snprintf(text.remedy, sizeof text.remedy,
             "enable nvidia-persistenced, or run `nvidia-smi -i %u -pm 1`", gpu->index);
    unsigned on = 0;
    int code = ask(gpu, "nvmlDeviceGetPersistenceMode", &on);
    if (code != 0)
        ctl_find(&check, CTL_UNKNOWN, "%s", explain(gpu->library, code));
    else if (on)
        ctl_find(&check, CTL_GOOD, "on");
    else
        ctl_find(&check, CTL_POOR, "off, so a restart is slow and may lose the clock settings");
}

static void check_link(const card *gpu)
{
    static const char *const questions[] = {
        "nvmlDeviceGetCurrPcieLinkGeneration", "nvmlDeviceGetCurrPcieLinkWidth",
        "nvmlDeviceGetMaxPcieLinkGeneration", "nvmlDeviceGetMaxPcieLinkWidth"};
    label text = {.remedy = "see `lspci -vv` on the machine that owns the card"};
    ctl_check check = check_of(gpu, "pcie", &text);
    unsigned link[4] = {0};
    for (int i = 0; i < 4; i++) {
        int code = ask(gpu, questions[i], &link[i]);
        if (code != 0 || link[i] == 0) {
            ctl_find(&check, CTL_UNKNOWN, "%s",
                     code != 0 ? explain(gpu->library, code) : "the driver shows no link");
            return;
        }
    }
    bool narrow = link[1] < link[3];
    check.remedy = narrow ? "reseat the card, or move it to a slot with all its lanes"
                          : "an idle card slows its link, so look again while a loop runs; if it "
                            "stays slow, check the slot's speed and ASPM in the firmware";
    ctl_find(&check, narrow || link[0] < link[2] ? CTL_POOR : CTL_GOOD,
             "generation %u x%u, of %u x%u", link[0], link[1], link[2], link[3]);
}

static void examine_card(card *gpu)
{
    int (*find)(unsigned, void **) = dlsym(gpu->library, "nvmlDeviceGetHandleByIndex_v2");
    int (*name)(void *, char *, unsigned) = dlsym(gpu->library, "nvmlDeviceGetName");
    label text = {.remedy = "see what `nvidia-smi` and the kernel's log say of it"};
    ctl_check check = check_of(gpu, "model", &text);
    char model[96] = "";
    int code = find && name ? find(gpu->index, &gpu->handle) : FUNCTION_NOT_FOUND;
    if (code != 0) {
        ctl_find(&check, CTL_UNKNOWN, "%s", explain(gpu->library, code));
        return;
    }
    code = name(gpu->handle, model, sizeof model);
    ctl_find(&check, code == 0 ? CTL_GOOD : CTL_UNKNOWN, "%s",
             code == 0 ? model : explain(gpu->library, code));
    check_clocks(gpu);
    check_persistence(gpu);
    check_link(gpu);
}

void ctl_examine_gpus(json_t *findings)
{
    ctl_check check = {findings, "gpus",
                       "none, for loops on the CPU; otherwise install or reload NVIDIA's driver"};
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library) {
        ctl_find(&check, CTL_UNKNOWN, "this host has no NVML (libnvidia-ml.so.1)");
        return;
    }
    int (*start)(void) = dlsym(library, "nvmlInit_v2");
    int (*count)(unsigned *) = dlsym(library, "nvmlDeviceGetCount_v2");
    int (*stop)(void) = dlsym(library, "nvmlShutdown");
    int code = start && count && stop ? start() : FUNCTION_NOT_FOUND;
    if (code != 0) {
        ctl_find(&check, CTL_UNKNOWN, "%s", explain(library, code));
        return;
    }
    unsigned cards = 0;
    code = count(&cards);
    if (code != 0 || cards == 0)
        ctl_find(&check, CTL_UNKNOWN, "%s",
                 code != 0 ? explain(library, code) : "the driver shows no card");
    for (unsigned i = 0; code == 0 && i < cards; i++)
        examine_card(&(card){library, NULL, i, findings});
    stop();
}

#include "rig/cores.h"

#include <sched.h>
#include <stdlib.h>

#include "base/thread.h"
#include "rig/file.h"

typedef struct place {
    int core;
    long physical, package;
} place;

static long topology(int core, const char *name, long otherwise)
{
    char *text = rig_read_text(
        aom_path_format("/sys/devices/system/cpu/cpu%d/topology/%s", core, name).text);
    long first = text ? strtol(text, NULL, 10) : otherwise;
    free(text);
    return first;
}

static place locate(int core)
{
    return (place){.core = core,
                   .physical = topology(core, "thread_siblings_list", core),
                   .package = topology(core, "physical_package_id", 0)};
}

enum {
    OTHER_PACKAGE = 1,
    SIBLING = 2,
    TAKEN = 4
};

bool rig_cores_choose(int *cores, size_t given, size_t wanted)
{
    int allowed[CPU_SETSIZE], drawbacks[CPU_SETSIZE] = {0};
    place places[CPU_SETSIZE];
    int count = aom_thread_cores(allowed, CPU_SETSIZE);
    for (int i = 0; i < count; i++)
        places[i] = locate(allowed[i]);

    for (size_t next = 0; next < wanted; next++) {
        if (next >= given) {
            int best = -1;
            for (int i = 0; i < count; i++)
                if (drawbacks[i] < (best < 0 ? TAKEN : drawbacks[best]))
                    best = i;
            if (best < 0)
                return false;
            cores[next] = allowed[best];
        }
        place chosen = locate(cores[next]);
        for (int i = 0; i < count; i++)
            drawbacks[i] |= (places[i].core == chosen.core ? TAKEN : 0) |
                            (places[i].physical == chosen.physical ? SIBLING : 0) |
                            (next == 0 && places[i].package != chosen.package ? OTHER_PACKAGE : 0);
    }
    return true;
}

bool rig_cores_have_siblings(const int *cores, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        long physical = locate(cores[i]).physical;
        for (size_t j = 0; j < i; j++)
            if (locate(cores[j]).physical == physical)
                return true;
    }
    return false;
}

#include "loop/locality.h"

#include "base/node.h"

int aom_locality_device(const aom_loop_settings *loop, size_t partition)
{
    int rank = 0, device = AOM_HOST;
    const char *name = loop->devices.count > 0 ? loop->devices.each[partition] : "cuda:0";
    bool known = aom_device_locate(name, loop->engine, &rank, &device, NULL) == 0;
    return known && rank == 0 ? device : AOM_HOST;
}

bool aom_locality_is_far(const aom_topology *host, int device, int core)
{
    return device != AOM_HOST && CPU_COUNT(&host->near[device]) > 0 &&
           !CPU_ISSET(core, &host->near[device]);
}

static bool are_siblings(const aom_topology *host, int one, int other)
{
    return host->physical[one] != 0 && host->physical[one] == host->physical[other];
}

static bool has_sibling_in(const aom_topology *host, int core, const cpu_set_t *set)
{
    for (int other = 0; other < CPU_SETSIZE; other++)
        if (CPU_ISSET(other, set) && are_siblings(host, core, other))
            return true;
    return false;
}

int aom_locality_take(const aom_topology *host, int device, cpu_set_t *spare, cpu_set_t *busy)
{
    int best = -1, least = INT_MAX;
    for (int core = CPU_SETSIZE - 1; core >= 0; core--) {
        if (!CPU_ISSET(core, spare))
            continue;
        int drawback =
            2 * aom_locality_is_far(host, device, core) + has_sibling_in(host, core, busy);
        if (drawback < least) {
            least = drawback;
            best = core;
        }
    }
    if (best >= 0) {
        CPU_CLR(best, spare);
        CPU_SET(best, busy);
    }
    return best;
}

int aom_locality_heir(const aom_topology *host, int core, const int *cores, const int *held,
                      size_t count)
{
    int heir = -1;
    for (int i = 0; i < (int)count; i++) {
        if (are_siblings(host, core, cores[i]))
            return i;
        if (host->node[core] == host->node[cores[i]] && (heir < 0 || held[i] < held[heir]))
            heir = i;
    }
    return heir;
}

int aom_locality_node(const aom_topology *host, int device, int core)
{
    if (!host->numa)
        return AOM_ANY_NODE;
    if (core >= 0 && !aom_locality_is_far(host, device, core))
        return host->node[core];
    for (int near = 0; device != AOM_HOST && near < CPU_SETSIZE; near++)
        if (CPU_ISSET(near, &host->near[device]))
            return host->node[near];
    return AOM_ANY_NODE;
}

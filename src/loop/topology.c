#include "loop/topology.h"

#include <string.h>

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

static void read_cores(hwloc_topology_t host, aom_topology *topology)
{
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(host, HWLOC_OBJ_PU, unit));) {
        if (unit->os_index >= CPU_SETSIZE)
            continue;
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(host, HWLOC_OBJ_CORE, unit);
        topology->physical[unit->os_index] = (short)(core ? core->logical_index + 1 : 0);
        topology->node[unit->os_index] = (short)hwloc_bitmap_first(unit->nodeset);
        topology->numa |= !hwloc_bitmap_isequal(unit->nodeset, hwloc_get_root_obj(host)->nodeset);
    }
}

static void read_gpus(hwloc_topology_t host, aom_topology *topology,
                      bool (*identify)(int, aom_gpu_identity *))
{
    aom_gpu_identity gpu;
    for (int device = 0; device < AOM_MAX_GPUS && identify(device, &gpu); device++) {
        hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(host, gpu.bus_id);
        hwloc_obj_t home = card ? hwloc_get_non_io_ancestor_obj(host, card) : NULL;
        if (home && home->parent)
            hwloc_cpuset_to_glibc_sched_affinity(host, home->cpuset, &topology->near[device],
                                                 sizeof(cpu_set_t));
    }
}

void aom_topology_read(aom_topology *topology, bool (*identify)(int, aom_gpu_identity *))
{
    memset(topology, 0, sizeof *topology);
    hwloc_topology_t host;
    if (hwloc_topology_init(&host) != 0)
        return;
    /* It would run on every core in turn, including those of another daemon's loops. */
    hwloc_topology_set_components(host, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (identify)
        hwloc_topology_set_type_filter(host, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(host) == 0) {
        read_cores(host, topology);
        if (topology->numa && identify)
            read_gpus(host, topology, identify);
    }
    hwloc_topology_destroy(host);
}

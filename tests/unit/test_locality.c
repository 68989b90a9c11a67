/* Cores and memory on a made-up host: two sockets of four cores with two hyperthreads each, and a
 * GPU on the first. Cores 0 to 7 are on node 0, and 2n and 2n + 1 are hyperthreads. */
#include <linux/mempolicy.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/node.h"
#include "loop/locality.h"
#include "loop/placement.h"
#include "support/testing.h"

static bool identify(int device, aom_gpu_identity *gpu)
{
    *gpu = (aom_gpu_identity){.bus_id = "0000:3B:00.0"};
    return device == 0;
}

static void open_object(FILE *xml, const char *type, int index, unsigned cores, unsigned nodes)
{
    fprintf(xml,
            "<object type=\"%s\" os_index=\"%d\" cpuset=\"0x%x\" complete_cpuset=\"0x%x\" "
            "nodeset=\"0x%x\" complete_nodeset=\"0x%x\">\n",
            type, index, cores, cores, nodes, nodes);
}

static void read_host(const char *folder, aom_topology *host)
{
    test_path path = path_in(folder, "host.xml");
    FILE *xml = fopen(path.text, "w");
    assert_non_null(xml);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n", xml);
    open_object(xml, "Machine", 0, 0xffff, 3);
    for (int node = 0; node < 2; node++) {
        open_object(xml, "Package", node, 0xffU << 8 * node, 1U << node);
        open_object(xml, "NUMANode", node, 0xffU << 8 * node, 1U << node);
        fputs("</object>\n", xml);
        for (int unit = 8 * node; unit < 8 * node + 8; unit++) {
            if (unit % 2 == 0)
                open_object(xml, "Core", unit / 2, 3U << unit, 1U << node);
            open_object(xml, "PU", unit, 1U << unit, 1U << node);
            fputs(unit % 2 ? "</object>\n</object>\n" : "</object>\n", xml);
        }
        if (node == 0)
            fputs("<object type=\"PCIDev\" pci_busid=\"0000:3b:00.0\" "
                  "pci_type=\"0302 [10de:2330] [10de:16c1] a1\"/>\n",
                  xml);
        fputs("</object>\n", xml);
    }
    fputs("</object>\n</topology>\n", xml);
    fclose(xml);
    setenv("HWLOC_XMLFILE", path.text, 1);
    aom_topology_read(host, identify);
    assert_true(host->numa);
}

static aom_placement place(const char *folder, aom_words devices, int priority, aom_integers cores)
{
    aom_topology host;
    read_host(folder, &host);
    aom_loop_settings loop = {.devices = devices, .priority = priority, .cores = cores};
    cpu_set_t spare;
    CPU_ZERO(&spare);
    for (int core = 0; core < 16; core++)
        CPU_SET(core, &spare);
    aom_error error;
    aom_placement placement;
    assert_ok(aom_placement_plan(&host, &loop, 1, &spare, &placement, &error));
    return placement;
}

static void picked_cores_are_near_and_then_physically_distinct(void **state)
{
    aom_words devices = {7, {"cpu", "cuda:0", "cuda:0", "cuda:0", "cuda:0", "cuda:0", "cpu"}};
    aom_placement it = place(*state, devices, 80, (aom_integers){0});
    const int cores[] = {15, 7, 5, 3, 1, 6, 13}, nodes[] = {1, 0, 0, 0, 0, 0, 1};
    assert_memory_equal(it.cores.each, cores, sizeof cores);
    assert_memory_equal(it.node, nodes, sizeof nodes);
}

static void unpinned_threads_roam_whole_cores_of_one_node(void **state)
{
    aom_placement it =
        place(*state, (aom_words){3, {"cuda:0", "cpu", "cuda:0"}}, 0, (aom_integers){0});
    for (int core = 0; core < 16; core++) {
        assert_true(core >= 8 ? it.roamer[core] == 2 : it.roamer[core] % 2 == 1);
        assert_int_equal(it.roamer[core], it.roamer[core ^ 1]);
    }
    assert_int_not_equal(it.roamer[7], it.roamer[5]);
    assert_memory_equal(it.node, ((int[]){0, 1, 0}), 3 * sizeof(int));
}

static void a_far_core_is_kept_but_the_memory_follows_the_gpu(void **state)
{
    aom_placement it =
        place(*state, (aom_words){2, {"cuda:0", "cpu"}}, 0, (aom_integers){2, {12, 14}});
    assert_int_equal(it.cores.each[0], 12);
    assert_memory_equal(it.node, ((int[]){0, 1}), 2 * sizeof(int));
}

static int memory_mode(void)
{
    int mode = -1;
    syscall(SYS_get_mempolicy, &mode, NULL, 0UL, NULL, 0UL);
    return mode;
}

static void a_preference_for_a_node_is_undone(void **state)
{
    (void)state;
    int mode = memory_mode();
    aom_node_policy before = aom_node_prefer(0);
    if (!before.changed)
        skip_because("this host has no memory policies");
    assert_int_equal(memory_mode(), MPOL_PREFERRED);
    aom_node_restore(&before);
    assert_int_equal(memory_mode(), mode);
}

int main(void)
{
    /* As in the daemon. They leak. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    const struct CMUnitTest tests[] = {
        scratch_test(picked_cores_are_near_and_then_physically_distinct),
        scratch_test(unpinned_threads_roam_whole_cores_of_one_node),
        scratch_test(a_far_core_is_kept_but_the_memory_follows_the_gpu),
        cmocka_unit_test(a_preference_for_a_node_is_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

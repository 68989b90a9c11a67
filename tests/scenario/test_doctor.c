/* `aomatmul-ctl doctor`, on hosts and GPUs that are made up. */
#include <string.h>
#include <sys/stat.h>

#include "support/mock.h"
#include "support/scene.h"

#define CPUS "sys/devices/system/cpu/"
#define HUGE_PAGES "sys/kernel/mm/transparent_hugepage/enabled"

static void put(const char *root, const char *name, const char *text)
{
    test_path path = path_in(root, name);
    for (char *slash = path.text + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.text, 0700);
        *slash = '/';
    }
    write_file(path.text, text, strlen(text));
}

static void expect(const char *root, const char *check, const char *verdict, const char *found,
                   const char *remedy)
{
    said words = run_expecting(0, RIG_ARGV("aomatmul-ctl", "--json", "doctor", "--root", root));
    json_t *report = json_loads(words.out, 0, NULL), *finding = NULL, *each;
    size_t i;
    json_array_foreach(json_object_get(report, "checks"), i, each) {
        if (strcmp(json_string_value(json_object_get(each, "check")), check) == 0)
            finding = each;
    }
    if (!finding)
        fail_because("no \"%s\" is in %s", check, words.out);
    assert_contains(json_string_value(json_object_get(finding, "found")), found);
    assert_string_equal(json_string_value(json_object_get(finding, "verdict")), verdict);
    if (remedy)
        assert_contains(json_string_value(json_object_get(finding, "remedy")), remedy);
    else
        assert_true(json_is_null(json_object_get(finding, "remedy")));
    json_decref(report);
}

static void make_stock_host(const char *root)
{
    put(root, CPUS "cpu0/cpufreq/scaling_governor", "performance\n");
    put(root, CPUS "cpu2/cpufreq/scaling_governor", "powersave\n");
    put(root, CPUS "isolated", "\n");
    put(root, CPUS "nohz_full", "    (null)\n");
    put(root, "proc/sys/kernel/sched_rt_runtime_us", "950000\n");
    put(root, "proc/sys/kernel/sched_rt_period_us", "1000000\n");
    put(root, "proc/self/limits",
        "Max open files   1024  unlimited  files\nMax locked memory   65536  8388608  bytes\n");
    put(root, "proc/self/status", "CapPrm:\t000001ffffffffff\nCapEff:\t0000000000002000\n");
    put(root, HUGE_PAGES, "always madvise [never]\n");
}

static void each_fault_is_named_with_its_remedy_until_it_is_mended(void **state)
{
    const char *root = *state;
    make_stock_host(root);
    expect(root, "governor", "warning", "1 of 2 cores may slow down; core 2 has \"powersave\"",
           "cpupower");
    put(root, CPUS "cpu2/cpufreq/scaling_governor", "performance\n");
    expect(root, "governor", "ok", "all 2 cores", NULL);

    expect(root, "isolated-cores", "warning", "none", "isolcpus=");
    put(root, CPUS "isolated", "2-3\n");
    expect(root, "isolated-cores", "warning", "2-3, but the timer", "nohz_full=");
    put(root, CPUS "nohz_full", "2-3\n");
    expect(root, "isolated-cores", "ok", "2-3", NULL);

    expect(root, "rt-throttling", "warning", "50 ms in every 1000", "sched_rt_runtime_us=-1");
    put(root, "proc/sys/kernel/sched_rt_runtime_us", "-1\n");
    expect(root, "rt-throttling", "ok", "off", NULL);

    expect(root, "locked-memory", "warning", "8388608 bytes", "LimitMEMLOCK");
    put(root, "proc/self/status", "CapEff:\t0000000000004000\n");
    expect(root, "locked-memory", "ok", "CAP_IPC_LOCK", NULL);
    put(root, "proc/self/limits", "Max locked memory   65536  unlimited  bytes\n");
    expect(root, "locked-memory", "ok", "unlimited", NULL);

    expect(root, "huge-pages", "warning", "never", "echo madvise");
    put(root, HUGE_PAGES, "always [madvise] never\n");
    expect(root, "huge-pages", "ok", "madvise", NULL);
}

static void what_is_hidden_or_garbled_is_unknown(void **state)
{
    const char *root = *state;
    put(root, "proc/sys/kernel/sched_rt_runtime_us", "plenty\n");
    put(root, "proc/sys/kernel/sched_rt_period_us", "1000000\n");
    expect(root, "governor", "unknown", "virtual machines", "hypervisor");
    expect(root, "isolated-cores", "unknown", "cannot read", "isolcpus=");
    expect(root, "rt-throttling", "unknown", "cannot read", "sysctl");
    expect(root, "locked-memory", "unknown", "cannot read", "LimitMEMLOCK");
    expect(root, "huge-pages", "unknown", "shows no", "madvise");
}

static void the_streams_belong_on_a_tmpfs(void **state)
{
    setenv("MILK_SHM_DIR", "/proc", 1);
    expect(*state, "stream-folder", "warning", "/proc is no tmpfs", "mount a tmpfs");
    setenv("MILK_SHM_DIR", "/dev/shm", 1);
    expect(*state, "stream-folder", "ok", "/dev/shm is a", NULL);
}

static void each_gpu_is_examined(void **state)
{
    const char *root = *state;
    expect(root, "gpu0-clocks", "ok", "1980 of 1980 MHz, memory at 2619 of 2619", NULL);
    expect(root, "gpu0-persistence", "ok", "on", NULL);
    expect(root, "gpu0-pcie", "ok", "generation 5 x16", NULL);
    expect(root, "gpu1-model", "ok", "Mock 1", NULL);
    expect(root, "gpu1-clocks", "warning", "345 of 1980", "nvidia-smi -i 1 -lgc 1980");
    expect(root, "gpu1-persistence", "warning", "off", "nvidia-smi -i 1 -pm 1");
    expect(root, "gpu1-pcie", "warning", "5 x8, of 5 x16", "reseat");
    expect(root, "gpu2-clocks", "unknown", "Not Supported", "owns the card");
    expect(root, "gpu2-persistence", "unknown", "Not Supported", "-pm 1");
    expect(root, "gpu2-pcie", "unknown", "Not Supported", "lspci");
    expect(root, "gpu3-clocks", "warning", "slowed by heat", "cooling");
    expect(root, "gpu3-pcie", "warning", "1 x16, of 5 x16", "while a loop runs");
    setenv("MOCK_NVML_UNLOADED", "1", 1);
    expect(root, "gpus", "unknown", "Driver Not Loaded", "driver");
    unsetenv("MOCK_NVML_UNLOADED");
}

static void it_speaks_plainly_and_needs_no_daemon(void **state)
{
    test_path absent = path_in(*state, "absent");
    make_stock_host(*state);
    said words =
        run_expecting(0, RIG_ARGV("aomatmul-ctl", "-s", absent.text, "doctor", "--root", *state));
    assert_contains(words.out, "warning  governor ");
    assert_contains(words.out, "remedy: cpupower");
    assert_contains(run_expecting(0, RIG_ARGV("aomatmul-ctl", "doctor")).out, "rt-throttling");
    assert_contains(run_expecting(1, RIG_ARGV("aomatmul-ctl", "doctor", "--root", absent.text)).err,
                    "absent: No such file");
    assert_contains(run_expecting(2, RIG_ARGV("aomatmul-ctl", "doctor", "ho")).err, "usage");
}

static int use_mock_nvml(void **state)
{
    (void)state;
    return setenv("LD_LIBRARY_PATH", mock_path("").text, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_fault_is_named_with_its_remedy_until_it_is_mended),
        scratch_test(what_is_hidden_or_garbled_is_unknown),
        scratch_test(the_streams_belong_on_a_tmpfs),
        scratch_test(each_gpu_is_examined),
        scratch_test(it_speaks_plainly_and_needs_no_daemon),
    };
    return cmocka_run_group_tests(tests, use_mock_nvml, NULL);
}

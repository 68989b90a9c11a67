/* Cores, priority and locked memory: had where the host allows, and warned of where it does not. */
#include <dirent.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/thread.h"
#include "support/scene.h"

/* The thread that bears the loop's name. */
static pid_t frame_thread(const scene *self, const client *loop)
{
    aom_path_text tasks = aom_path_format("/proc/%d/task", (int)self->daemon.process.pid);
    DIR *folder = opendir(tasks.text);
    assert_non_null(folder);
    pid_t found = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        char *name = rig_read_text(aom_path_format("%s/%s/comm", tasks.text, entry->d_name).text);
        if (name && strcmp(name, aom_path_format("%s\n", loop->name).text) == 0)
            found = (pid_t)strtol(entry->d_name, NULL, 10);
        free(name);
    }
    closedir(folder);
    assert_true(found > 0);
    return found;
}

static void a_loop_runs_on_its_core(void **state)
{
    scene *self = *state;
    int core = 0;
    assert_true(aom_thread_cores(&core, 1) > 0);
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "cores = [%d];", core);
    scene_start(self);
    client_exchange(ho);
    cpu_set_t set;
    assert_int_equal(sched_getaffinity(frame_thread(self, ho), sizeof set, &set), 0);
    assert_true(CPU_COUNT(&set) == 1 && CPU_ISSET(core, &set));
}

static void a_priority_is_had_or_warned_of(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "priority = 7; wait = \"block\";");
    scene_start(self);
    client_exchange(ho);
    struct sched_param parameter;
    assert_int_equal(sched_getparam(frame_thread(self, ho), &parameter), 0);
    if (parameter.sched_priority != 7)
        scene_await_log(self, "the host refuses real-time priority 7");
}

static void an_absent_core_is_warned_of(void **state)
{
    scene *self = *state;
    if (sysconf(_SC_NPROCESSORS_CONF) >= CPU_SETSIZE - 1)
        skip_because("this host has every core that can be named");
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "devices = [\"cpu\", \"cpu\"]; cores = [%d, %d]; wait = \"block\";",
                CPU_SETSIZE - 1, CPU_SETSIZE - 2);
    scene_start(self);
    scene_await_log(self, "warning: loop \"ho\": the host refuses core");
    scene_await_log(self, "partition 0 runs on any core");
    scene_await_log(self, "partition 1 runs on any core");
    client_exchange(ho);
}

/* For good, for this process and its children; so this test is the last. */
static void give_up_privileges(void)
{
    assert_int_equal(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){0, 0}), 0);
    assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}), 0);
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
    static const int powers[] = {CAP_SYS_NICE, CAP_IPC_LOCK};
    for (size_t i = 0; i < COUNT(powers); i++)
        if (geteuid() == 0 && prctl(PR_CAPBSET_READ, powers[i]) == 1 &&
            prctl(PR_CAPBSET_DROP, powers[i]) != 0)
            skip_because("root cannot give up its capabilities here");
}

static void refused_priority_and_locking_are_warned_of(void **state)
{
    scene *self = *state;
    give_up_privileges();
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "priority = 7; wait = \"block\";");
    scene_start(self);
    scene_await_log(self, "warning: the host refuses to lock memory");
    scene_await_log(self, "warning: loop \"ho\": the host refuses real-time priority 7");
    assert_int_equal(sched_getscheduler(frame_thread(self, ho)), SCHED_OTHER);
    client_exchange(ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_loop_runs_on_its_core),
        scene_test(a_priority_is_had_or_warned_of),
        scene_test(an_absent_core_is_warned_of),
        scene_test(refused_priority_and_locking_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The command line, and the one thread that takes signals. */
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <aomatmul/version.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "daemon/daemon.h"
#include "daemon/keys_page.h"
#include "daemon/outside.h"
#include "engine/engine.h"

/* A frame's thread sees a stop within 100 ms. What is still at work after this is reading a file
 * or waiting for a device, and the kernel can clear that away. */
#define STOP_TIME (500 * AOM_MS)
#define LONGEST_RAMP (80 * AOM_SECOND)
/* So that a driver that spins for ever does not pass for a start that is getting on. */
#define LONGEST_START (3600 * AOM_SECOND)

static const char help[] =
    "Usage: aomatmuld -c FILE [--check | --reload PID | --stop]\n"
    "\n"
    "Turns each wavefront-sensor frame into a mirror command, over milk's shared-memory streams:\n"
    "    command = alpha * matrix x (frame - reference) + offset\n"
    "With a `filter`, that result is integrated, and takes the feedback's minus sign.\n"
    "It stays in the foreground and logs to standard error. SIGHUP reloads; SIGTERM stops it.\n"
    "Under `mpirun -n N`, rank 0 does all that, and the others serve its devices, such as\n"
    "\"rank1:cuda:0\".\n"
    "\n"
    "  -c, --config FILE  the configuration\n"
    "      --check        check the configuration and its files, and exit\n"
    "      --reset-state  set aside what is stored in state_dir, and start from the configuration\n"
    "      --reload PID   have that daemon read FILE again, and fail if it refuses\n"
    "      --stop         stop the daemon that runs FILE, with all its ranks, and wait for that\n"
    "      --keys         list the configuration's keys\n"
    "  -h, --help         this text\n"
    "  -V, --version      the version\n"
    "\n"
    "Example: with this in ho.conf, run `aomatmuld -c ho.conf`\n"
    "    socket = \"/tmp/aomatmul.sock\";\n"
    "    loops = ({ name = \"ho\"; input = \"wfs\"; output = \"dm\"; matrix = \"cm.fits\"; });\n";

static void *run(void *argument)
{
    aom_daemon *daemon = argument;
    aom_daemon_run(daemon);
    aom_beacon_set(&daemon->site.stop, 1);
    /* Wakes the main thread, if it was not a signal that stopped the daemon. */
    kill(getpid(), SIGTERM);
    return NULL;
}

/* 0 if the thread has ended. */
static int64_t work_of(pthread_t thread)
{
    clockid_t clock;
    struct timespec spent;
    if (pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &spent) != 0)
        return 0;
    return spent.tv_sec * AOM_SECOND + spent.tv_nsec;
}

/* Meanwhile, a start is given time for as long as its thread does any work. */
static void take_signals(aom_daemon *daemon, pthread_t thread, const sigset_t *signals)
{
    struct timespec tick = aom_timespec(200 * AOM_MS);
    int64_t start = aom_now(), asked = start, work = 0;
    while (!aom_beacon_get(&daemon->site.stop)) {
        int64_t before = work;
        work = daemon->ready ? 0 : work_of(thread);
        if (work > before && aom_now() < start + LONGEST_START)
            aom_manager_ask_for_time(&asked);
        siginfo_t sender;
        int received = sigtimedwait(signals, &sender, &tick);
        if (received == SIGHUP) {
            daemon->hup_uid = sender.si_uid;
            daemon->hup_pid = sender.si_pid;
            aom_beacon_set(&daemon->reloads, aom_beacon_get(&daemon->reloads) + 1);
        } else if (received > 0) {
            aom_job_stop(&daemon->job, &daemon->site, sender.si_pid);
        }
    }
}

/* False if the thread is still at work when the time is up. Only a ramp adds to that. */
static bool await_stop(const aom_site *site, pthread_t thread)
{
    int64_t start = aom_now(), asked = 0;
    for (int64_t deadline = start + STOP_TIME; pthread_tryjoin_np(thread, NULL) != 0;) {
        if (site->ramps > 0 && aom_now() < start + LONGEST_RAMP) {
            deadline = aom_now() + STOP_TIME;
            aom_manager_ask_for_time(&asked);
        }
        if (aom_now() > deadline)
            return false;
        aom_sleep(2 * AOM_MS);
    }
    return true;
}

static int supervise(aom_daemon *daemon, const sigset_t *signals)
{
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    aom_error error;
    pthread_t thread;
    if (aom_thread_start(&thread, "daemon", run, daemon, &error) != 0) {
        aom_log(AOM_LOG_ERROR, "%s", error.message);
        return EXIT_FAILURE;
    }
    take_signals(daemon, thread, signals);
    bool finished = await_stop(&daemon->site, thread);
    int status = daemon->site.failed ? EXIT_FAILURE : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS)
        aom_log(AOM_LOG_INFO, "stopped");
    aom_job_end(&daemon->job, finished);
    if (finished)
        return status;
    aom_log_flush(100 * AOM_MS);
    _exit(status);
}

static int check(aom_daemon *daemon, const sigset_t *signals)
{
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    aom_daemon_check(daemon);
    aom_job_end(&daemon->job, true);
    if (daemon->site.failed)
        return EXIT_FAILURE;
    printf("%s: no fault found\n", daemon->config_path);
    return EXIT_SUCCESS;
}

static int launch(aom_daemon *daemon, bool only_check)
{
    /* Left to itself, malloc raises this threshold and then keeps the memory of old matrices. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    aom_engine_tune_environment();
    /* hwloc's plugins bring OpenCL, X11 and more, and Linux tells all that is needed without. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    int status = EXIT_FAILURE;
    if (!aom_job_join(&daemon->job, &daemon->site, &signals, &status))
        return status;
    /* After MPI, which has a handler of its own for SIGBUS. */
    aom_stream_guard();
    return only_check ? check(daemon, &signals) : supervise(daemon, &signals);
}

static int wrong_usage(const char *problem)
{
    if (problem)
        aom_log(AOM_LOG_ERROR, "%s", problem);
    fputs("Usage: aomatmuld -c FILE [--check]; --help says more\n", stderr);
    return 2;
}

static int reload(const char *config_path, const char *process)
{
    char *end = NULL;
    long pid = strtol(process, &end, 10);
    if (*end || pid < 1 || pid > INT_MAX)
        return wrong_usage("--reload takes the daemon's process number");
    aom_error error;
    if (aom_reload_request(config_path, (pid_t)pid, &error) == 0)
        return EXIT_SUCCESS;
    aom_log(AOM_LOG_ERROR, "the reload has failed: %s", error.message);
    return EXIT_FAILURE;
}

static int stop(const char *config_path)
{
    aom_error error;
    if (aom_stop_request(config_path, &error) == 0)
        return EXIT_SUCCESS;
    aom_log(AOM_LOG_ERROR, "cannot stop the daemon: %s", error.message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"config", required_argument, NULL, 'c'},
                                            {"check", no_argument, NULL, 'C'},
                                            {"keys", no_argument, NULL, 'K'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {"reset-state", no_argument, NULL, 'R'},
                                            {"reload", required_argument, NULL, 'L'},
                                            {"stop", no_argument, NULL, 'S'},
                                            {0}};
    aom_daemon self = {.reloading = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool only_check = false, only_stop = false;
    const char *reloaded = NULL;
    for (int option; (option = getopt_long(argc, argv, "c:hV", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            self.config_path = optarg;
            break;
        case 'C':
            only_check = true;
            break;
        case 'R':
            self.reset_state = true;
            break;
        case 'L':
            reloaded = optarg;
            break;
        case 'S':
            only_stop = true;
            break;
        case 'K':
            aom_print_keys(stdout);
            return EXIT_SUCCESS;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("aomatmuld " AOM_VERSION);
            return EXIT_SUCCESS;
        default:
            return wrong_usage(NULL);
        }
    }
    if (!self.config_path || optind < argc)
        return wrong_usage("give one configuration file, with -c");
    if (reloaded && (only_check || self.reset_state))
        return wrong_usage("--reload goes with neither --check nor --reset-state");
    if (only_stop && (reloaded || only_check || self.reset_state))
        return wrong_usage("--stop goes with -c alone");
    if (reloaded)
        return reload(self.config_path, reloaded);
    return only_stop ? stop(self.config_path) : launch(&self, only_check);
}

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
#include "engine/engine.h"

/* A frame's thread sees a stop within 100 ms. What is still at work after this is reading a file
 * or waiting for a device, and the kernel can clear that away. */
#define STOP_TIME (500 * AOM_MS)

static const char help[] =
    "Usage: aomatmuld -c FILE [--check]\n"
    "\n"
    "Turns each wavefront-sensor frame into a mirror command, over milk's shared-memory streams:\n"
    "    command = alpha * matrix x (frame - reference) + offset\n"
    "It stays in the foreground and logs to standard error. SIGTERM or Ctrl-C stops it.\n"
    "\n"
    "  -c, --config FILE  the configuration\n"
    "      --check        check the configuration and its files, and exit\n"
    "      --keys         list the configuration's keys\n"
    "  -h, --help         this text\n"
    "  -V, --version      the version\n"
    "\n"
    "Example: with this in ho.conf, run `aomatmuld -c ho.conf`\n"
    "    socket = \"/tmp/aomatmul.sock\";\n"
    "    loops = ({ name = \"ho\"; input = \"wfs\"; output = \"dm\"; matrix = \"cm.fits\"; });\n";

typedef struct job {
    const char *config_path;
    aom_daemon daemon;
} job;

static void *run(void *argument)
{
    job *self = argument;
    aom_daemon_run(&self->daemon, self->config_path);
    aom_beacon_set(&self->daemon.site.stop, 1);
    /* Wakes the main thread, if it was not a signal that stopped the daemon. */
    kill(getpid(), SIGTERM);
    return NULL;
}

static int supervise(job *self)
{
    aom_site *site = &self->daemon.site;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    aom_error error;
    pthread_t thread;
    if (aom_thread_start(&thread, "daemon", run, self, &error) != 0) {
        aom_log(AOM_LOG_ERROR, "%s", error.message);
        return EXIT_FAILURE;
    }
    struct timespec tick = aom_timespec(200 * AOM_MS);
    while (!aom_beacon_get(&site->stop)) {
        int received = sigtimedwait(&signals, NULL, &tick);
        if (received == SIGHUP)
            aom_log(AOM_LOG_WARNING, "SIGHUP is ignored; the configuration is read only at start");
        else if (received > 0)
            aom_beacon_set(&site->stop, 1);
    }
    struct timespec deadline = aom_timespec(aom_clock_read(CLOCK_REALTIME) + STOP_TIME);
    bool finished = pthread_timedjoin_np(thread, NULL, &deadline) == 0;
    int status = site->failed ? EXIT_FAILURE : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS)
        aom_log(AOM_LOG_INFO, "stopped");
    if (!finished)
        _exit(status);
    return status;
}

static int check(job *self)
{
    aom_daemon_check(&self->daemon, self->config_path);
    if (self->daemon.site.failed)
        return EXIT_FAILURE;
    printf("%s: no fault found\n", self->config_path);
    return EXIT_SUCCESS;
}

static int wrong_usage(const char *problem)
{
    if (problem)
        aom_log(AOM_LOG_ERROR, "%s", problem);
    fputs("Usage: aomatmuld -c FILE [--check]; --help says more\n", stderr);
    return 2;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"check", no_argument, NULL, 'C'},
        {"keys", no_argument, NULL, 'K'},         {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0}};
    job self = {0};
    bool only_check = false;
    for (int option; (option = getopt_long(argc, argv, "c:hV", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            self.config_path = optarg;
            break;
        case 'C':
            only_check = true;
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

    /* Left to itself, malloc raises this threshold and then keeps the memory of old matrices. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    aom_engine_tune_environment();
    return only_check ? check(&self) : supervise(&self);
}

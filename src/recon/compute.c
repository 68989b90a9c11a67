#include "recon/compute.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/room.h"
#include "base/thread.h"
#include "engine/devices.h"
#include "engine/module.h"

#define MODULE "libaomatmul-recon-cuda.so"
#define MAX_THREADS 1024
#define MIB 1048576.0
/* Between two looks at how the other ranks fare. */
#define HEED_PERIOD (20 * AOM_MS)

struct aom_compute {
    aom_compute_options options; /* but for `devices` */
    int threads;                 /* that its jobs use */
    aom_party *party;
    int64_t heeded;
    bool cpu;
    int gpu_count, gpus[AOM_MAX_GPUS];
    aom_workspace *workspaces[AOM_MAX_GPUS];
    aom_team *team;
    size_t team_size;
    void *module;
    const aom_gpus_table *cuda;
};

static int count_gpus(aom_compute *self, int *present, aom_error *error)
{
    const void *table = NULL;
    int code = aom_module_load(MODULE, AOM_GPUS_SYMBOL, &self->module, &table, error);
    if (code != 0)
        return code;
    self->cuda = table;
    code = self->cuda->count(present, error);
    if (code == 0 && *present == 0)
        return aom_fail(error, ENODEV, "this host has no GPU");
    return code != 0 ? ENODEV : 0;
}

static int add_gpu(aom_compute *self, int gpu, aom_error *error)
{
    if (self->gpu_count == AOM_MAX_GPUS)
        return aom_fail(error, EINVAL, "at most %d GPUs can be named", AOM_MAX_GPUS);
    self->gpus[self->gpu_count++] = gpu;
    size_t bytes = 0;
    return self->cuda->free_memory(gpu, &bytes, error);
}

static int add_device(aom_compute *self, const char *name, aom_error *error)
{
    bool all = strcmp(name, "all") == 0, every = all || strcmp(name, "cuda") == 0;
    int gpu = 0, present = 0;
    if (!every && aom_device_parse(name, AOM_ENGINE_AUTO, &gpu, NULL) != 0)
        return aom_fail(error, EINVAL, "\"%s\" is no device; write cpu, cuda:0, cuda or all", name);
    self->cpu |= all || gpu == AOM_HOST;
    if (gpu == AOM_HOST)
        return 0;
    int code = count_gpus(self, &present, error);
    if (code != 0 && all)
        return 0;
    if (code == 0 && gpu >= present)
        code = aom_fail(error, ENODEV, "this host's last GPU is cuda:%d", present - 1);
    for (int last = every ? present - 1 : gpu; code == 0 && gpu <= last; gpu++)
        code = add_gpu(self, gpu, error);
    return code != 0 ? aom_fail_within(error, code, "%s", name) : 0;
}

static int add_devices(aom_compute *self, const char *list, aom_error *error)
{
    for (;; list++) {
        char name[64];
        list += strspn(list, " ");
        snprintf(name, sizeof name, "%.*s", (int)strcspn(list, ","), list);
        int code = add_device(self, name, error);
        list = strchr(list, ',');
        if (code != 0 || !list)
            return code;
    }
}

void aom_compute_attach(aom_compute *compute, aom_party *party)
{
    int threads = compute->options.threads;
    if (threads == 0)
        threads = aom_thread_cores(NULL, 0) / aom_party_rivals(party);
    compute->threads = threads > 0 ? threads : 1;
    compute->party = aom_party_count(party) > 1 ? party : NULL;
}

int aom_compute_create(const aom_compute_options *options, aom_compute **compute, aom_error *error)
{
    *compute = NULL;
    aom_compute self = {.options = options ? *options : (aom_compute_options){0}};
    if (self.options.threads < 0 || self.options.threads > MAX_THREADS)
        return aom_fail(error, EINVAL, "threads must be from 1 to %d, not %d", MAX_THREADS,
                        self.options.threads);
    aom_compute_attach(&self, NULL);
    int code = add_devices(&self, self.options.devices ? self.options.devices : "cpu", error);
    if (code != 0)
        return code;
    *compute = malloc(sizeof self);
    if (!*compute)
        return aom_fail_memory(error);
    **compute = self;
    return 0;
}

void aom_compute_destroy(aom_compute *compute)
{
    if (!compute)
        return;
    aom_team_destroy(compute->team);
    for (int i = 0; i < compute->gpu_count; i++)
        if (compute->workspaces[i])
            compute->cuda->close_workspace(compute->workspaces[i]);
    free(compute);
}

aom_party *aom_compute_party(const aom_compute *compute)
{
    return compute->party;
}

int aom_compute_threads(const aom_compute *compute)
{
    return compute->threads;
}

bool aom_compute_has_cpu(const aom_compute *compute)
{
    return compute->cpu;
}

int aom_compute_gpus(const aom_compute *compute)
{
    return compute->gpu_count;
}

int aom_compute_gpu(const aom_compute *compute, int index)
{
    return compute->gpus[index];
}

int aom_compute_workspace(aom_compute *compute, int index, aom_workspace **workspace,
                          aom_error *error)
{
    aom_workspace **kept = &compute->workspaces[index];
    int code = *kept ? 0 : compute->cuda->open_workspace(compute->gpus[index], kept, error);
    *workspace = *kept;
    return code;
}

int aom_compute_symbol(const aom_compute *compute, const char *name, const void **symbol,
                       aom_error *error)
{
    *symbol = compute->module ? dlsym(compute->module, name) : NULL;
    return *symbol ? 0 : aom_fail(error, ENODEV, MODULE " lacks %s; build it again", name);
}

int aom_compute_report(aom_compute *compute, const char *stage, size_t done, size_t total,
                       aom_error *error)
{
    const aom_compute_options *options = &compute->options;
    aom_progress progress = {(int64_t)done, (int64_t)total};
    if (options->progress && !options->progress(options->context, stage, progress))
        return aom_fail(error, ECANCELED, "stopped while %s", stage);
    if (!compute->party || aom_now() - compute->heeded < HEED_PERIOD)
        return 0;
    compute->heeded = aom_now();
    return aom_party_heed(compute->party, error);
}

static int require(double needed, size_t room, const char *where, aom_error *error)
{
    if (needed <= (double)room)
        return 0;
    return aom_fail(error, ENOMEM,
                    "this job needs %.0f MiB of %s memory, and %.0f MiB are available",
                    needed / MIB + 0.5, where, (double)room / MIB);
}

static size_t kept(const aom_compute *compute, int index, bool host)
{
    const aom_workspace *workspace = compute->workspaces[index];
    return workspace ? compute->cuda->workspace_bytes(workspace, host) : 0;
}

static int require_both(const aom_compute *compute, double host_bytes, double gpu_bytes,
                        bool reusing, aom_error *error)
{
    size_t room = aom_room_of_process(), held = 0;
    if (compute->party)
        room =
            aom_min_size(room, aom_room_of_host() / (size_t)aom_party_housemates(compute->party));
    for (int i = 0; reusing && i < compute->gpu_count; i++)
        held += kept(compute, i, true);
    room += aom_min_size(held, SIZE_MAX - room);
    if (compute->options.memory > 0)
        room = aom_min_size(room, compute->options.memory);
    int code = require(host_bytes, room, "host", error);
    if (code != 0 || compute->gpu_count == 0)
        return code;
    code = compute->cuda->free_memory(compute->gpus[0], &room, error);
    room += reusing ? kept(compute, 0, false) : 0;
    return code != 0 ? code : require(gpu_bytes, room, "GPU", error);
}

int aom_compute_require(const aom_compute *compute, double host_bytes, double gpu_bytes,
                        aom_error *error)
{
    return require_both(compute, host_bytes, gpu_bytes, false, error);
}

int aom_compute_require_reusing(const aom_compute *compute, double host_bytes, double gpu_bytes,
                                aom_error *error)
{
    return require_both(compute, host_bytes, gpu_bytes, true, error);
}

aom_team *aom_compute_team(aom_compute *compute, size_t threads)
{
    if (!compute->team || compute->team_size != threads) {
        aom_team_destroy(compute->team);
        compute->team = aom_team_create(threads);
        compute->team_size = threads;
    }
    return compute->team;
}

typedef struct team {
    void (*task)(void *context, size_t index, int thread);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_int joined;
} team;

static void take_tasks(team *self, int thread)
{
    for (size_t index; (index = atomic_fetch_add(&self->next, 1)) < self->count;)
        self->task(self->context, index, thread);
}

static void *join_team(void *argument)
{
    team *self = argument;
    take_tasks(self, atomic_fetch_add(&self->joined, 1) + 1);
    return NULL;
}

/* A thread that cannot be started leaves its share to the others. */
void aom_compute_each(const aom_compute *compute, size_t count,
                      void (*task)(void *context, size_t index, int thread), void *context)
{
    team self = {.task = task, .context = context, .count = count};
    pthread_t threads[MAX_THREADS];
    size_t started = 0, wanted = aom_min_size(count, (size_t)compute->threads);
    while (started + 1 < wanted &&
           aom_thread_start(&threads[started], "aom-compute", join_team, &self, NULL) == 0)
        started++;
    take_tasks(&self, 0);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

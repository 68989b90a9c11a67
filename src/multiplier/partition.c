#include "multiplier/partition.h"

#include "base/thread.h"

/* A device that has not answered within AOM_SPIN_TIME is polled between naps. Counting those,
 * not the time, means that a stopped or starved process is not taken for a dead device. */
#define NAP (200 * AOM_US)
#define MOST_NAPS 10000
/* How long one poll may spin before orders are looked at again. */
#define POLL_TIME (100 * AOM_US)

static void report(aom_partition *self, uint32_t frame, aom_stage stage)
{
    aom_beacon_set(&self->progress, frame + stage);
}

static void be_patient(aom_partition *self)
{
    int64_t since = self->times.taken ? self->times.taken : self->times.begun;
    if (aom_now() - since < AOM_SPIN_TIME)
        return;
    aom_sleep(NAP);
    if (!self->engine->ops->has_deadline && ++self->naps > MOST_NAPS)
        aom_error_set(&self->engine->failure, ETIME, "the device has not answered for %d seconds",
                      (int)(MOST_NAPS * NAP / AOM_SECOND));
}

static void feed_engine(aom_partition *self)
{
    size_t fed = self->engine->fed;
    size_t available = atomic_load_explicit(&self->available, memory_order_acquire);
    if (available > fed)
        aom_engine_feed(self->engine,
                        &(aom_columns){fed, available - fed, self->input + fed, self->raw});
}

/* Takes the frame one step further. False if nothing can be done until the owner rings. */
static bool drive(aom_partition *self)
{
    uint32_t frame = atomic_load_explicit(&self->ordered, memory_order_acquire);
    uint32_t stage = aom_beacon_get(&self->progress) - frame;
    if (stage == AOM_STAGE_OVER)
        return false;
    if (stage >= AOM_STAGES) {
        self->times = (aom_partition_times){.begun = aom_now()};
        self->naps = 0;
        self->late = false;
        aom_engine_begin(self->engine, self->prepared);
        report(self, frame, AOM_STAGE_BEGUN);
    }

    aom_poll answer = AOM_POLL_FAILED;
    if (!self->cancelled) {
        feed_engine(self);
        answer = aom_engine_poll(self->engine, aom_now() + POLL_TIME);
    }
    switch (answer) {
    case AOM_POLL_NOT_YET:
        if (!aom_engine_is_fed(self->engine))
            return false;
        be_patient(self);
        break;
    case AOM_POLL_TAKEN:
        self->times.taken = aom_now();
        report(self, frame, AOM_STAGE_TAKEN);
        break;
    case AOM_POLL_DONE:
        self->times.multiplied = aom_now();
        atomic_store_explicit(&self->behind, false, memory_order_relaxed);
        report(self, frame, AOM_STAGE_OVER);
        break;
    case AOM_POLL_LATE:
    case AOM_POLL_FAILED:
        if (answer == AOM_POLL_LATE) {
            self->behind = self->late = true;
            self->lates++;
        }
        aom_engine_abort(self->engine);
        report(self, frame, AOM_STAGE_OVER);
        break;
    }
    return true;
}

static int64_t spin_time(const aom_partition *self)
{
    return self->block ? 0 : AOM_SPIN_TIME;
}

static void *serve(void *argument)
{
    aom_partition *self = argument;
    for (;;) {
        uint32_t rung = aom_beacon_get(&self->bell);
        if (self->quitting)
            return NULL;
        if (drive(self) ||
            aom_beacon_wait(&self->bell, rung, spin_time(self), aom_now() + AOM_REST_TIME))
            continue;
        aom_engine_rest(self->engine);
        aom_beacon_wait(&self->bell, rung, 0, AOM_NEVER);
    }
}

static void ring(aom_partition *self)
{
    if (self->threaded)
        aom_beacon_set(&self->bell, aom_beacon_get(&self->bell) + 1);
}

int aom_partition_open(aom_partition *partition, aom_engine *engine, bool threaded, bool block,
                       aom_error *error)
{
    partition->engine = engine;
    partition->block = block;
    int code =
        threaded ? aom_thread_start(&partition->thread, "partition", serve, partition, error) : 0;
    partition->threaded = threaded && code == 0;
    return code;
}

void aom_partition_close(aom_partition *partition)
{
    if (partition->threaded) {
        partition->quitting = true;
        ring(partition);
        pthread_join(partition->thread, NULL);
    }
    if (partition->engine)
        partition->engine->ops->destroy(partition->engine);
}

void aom_partition_begin(aom_partition *partition, aom_prepared *prepared, const float *input)
{
    partition->prepared = prepared;
    partition->input = input;
    partition->raw = NULL;
    atomic_store_explicit(&partition->available, 0, memory_order_relaxed);
    atomic_store_explicit(&partition->cancelled, false, memory_order_relaxed);
    atomic_store_explicit(&partition->ordered, partition->ordered + AOM_STAGES,
                          memory_order_release);
}

void aom_partition_supply(aom_partition *partition, size_t columns)
{
    atomic_store_explicit(&partition->available, columns, memory_order_release);
    ring(partition);
    /* Once it has all its input, another step would be the whole multiplication. */
    if (!partition->threaded &&
        aom_beacon_get(&partition->progress) != partition->ordered + AOM_STAGE_TAKEN)
        drive(partition);
}

int aom_partition_await(aom_partition *partition, aom_stage stage, int64_t deadline)
{
    for (bool late = false;;) {
        uint32_t progress = aom_beacon_get(&partition->progress);
        uint32_t reached = progress - partition->ordered;
        if (reached == AOM_STAGE_OVER)
            return partition->engine->failure.code != 0 ? EIO : partition->late ? AOM_RANK_LATE : 0;
        if (reached == stage)
            return 0;
        if (late)
            return ETIMEDOUT;
        if (partition->threaded)
            late = !aom_beacon_wait(&partition->progress, progress, spin_time(partition), deadline);
        else
            late = !drive(partition) || aom_now() >= deadline;
    }
}

void aom_partition_abort(aom_partition *partition)
{
    if (aom_beacon_get(&partition->progress) == partition->ordered + AOM_STAGE_OVER)
        return;
    partition->cancelled = true;
    ring(partition);
    aom_partition_await(partition, AOM_STAGE_OVER, AOM_NEVER);
}

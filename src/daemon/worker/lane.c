#include "daemon/worker/lane.h"

#include "base/memory.h"
#include "base/thread.h"
#include "multiplier/partition.h"

/* Four matrices in each of the sets that a loop can have at once, and some to spare. */
#define SHELVES 32

/* The rest is written before `number` is, and stays until that is 0 and not in use. */
typedef struct shelf {
    _Atomic uint64_t number;
    aom_prepared *block;
    aom_bundle *answer;
} shelf;

struct aom_lane {
    aom_partition partition;
    int64_t spin;
    int64_t drowsiest; /* the wait from which naps grow no longer, lest one cost a deadline */
    pthread_t thread;
    bool started;
    atomic_bool closing, broken;
    aom_error fault; /* once `broken` */
    shelf shelf[SHELVES];
    /* The thread sets this and then looks on the shelves; a retirement clears the shelf and then
     * looks here. All four are sequentially consistent, so one of the two sees the other. */
    _Atomic uint64_t in_use;

    /* The thread's own. */
    aom_mailbox box;
    const shelf *current; /* NULL if the frame's block is gone */
    size_t received;
    bool within_frame;
};

static shelf *find(aom_lane *self, uint64_t number)
{
    for (size_t i = 0; i < SHELVES; i++)
        if (self->shelf[i].number == number)
            return &self->shelf[i];
    return NULL;
}

static void begin_frame(aom_lane *self, uint64_t block)
{
    self->in_use = block;
    self->current = block != 0 ? find(self, block) : NULL;
    self->received = 0;
    if (self->current)
        aom_partition_begin(&self->partition, self->current->block, self->current->block->inbox);
}

static int feed(aom_lane *self, const aom_letter *letter, aom_error *error)
{
    aom_prepared *block = self->current->block;
    int code = aom_letter_unpack(letter, self->in_use, block->inbox, block->columns,
                                 &self->received, error);
    if (code == 0)
        aom_partition_supply(&self->partition, self->received);
    return code;
}

static int answer(aom_lane *self, uint64_t frame, aom_error *error)
{
    const shelf *it = self->current;
    const aom_error *failure = &self->partition.engine->failure;
    bool done = it && self->received == it->block->columns &&
                aom_partition_await(&self->partition, AOM_STAGE_OVER, AOM_NEVER) == 0;
    aom_partition_abort(&self->partition);
    int code = 0;
    bool sent = false;
    /* Rank 0 has had all of the last answer, so its buffers are free or about to be. */
    for (size_t next = 0; code == 0 && !sent && !self->closing;) {
        if (!done) {
            code = aom_mailbox_notify(&self->box, frame, failure->code ? failure->message : NULL,
                                      &sent, error);
            continue;
        }
        code = aom_bundle_send(it->answer, frame, it->block->result, it->block->rows, &next, error);
        sent = next == it->answer->count;
    }
    /* A GPU was the last to read what the next frame will write. */
    if (it)
        aom_lines_claim(it->block->inbox, it->block->columns * sizeof(float));
    self->in_use = 0;
    return code;
}

static int read_letter(aom_lane *self, const aom_letter *letter, aom_error *error)
{
    const aom_label *label = &letter->label;
    if (!self->within_frame)
        begin_frame(self, label->block);
    self->within_frame = !label->last;
    int code = self->current && label->kind == AOM_LETTER_VALUES ? feed(self, letter, error) : 0;
    if (code == 0 && label->last)
        code = answer(self, label->frame, error);
    return code != 0 ? code : aom_mailbox_pop(&self->box, error);
}

static void *serve(void *argument)
{
    aom_lane *self = argument;
    int code = 0;
    for (int64_t last = aom_now(); code == 0 && !self->closing;) {
        const aom_letter *letter = NULL;
        code = aom_mailbox_peek(&self->box, &letter, &self->fault);
        if (letter) {
            code = read_letter(self, letter, &self->fault);
            last = aom_now();
            continue;
        }
        int64_t quiet = aom_now() - last;
        if (quiet >= AOM_REST_TIME && !self->within_frame)
            aom_engine_rest(self->partition.engine);
        if (quiet < self->spin)
            aom_relax();
        else
            aom_ranks_pause(aom_earlier(quiet, self->drowsiest), 0);
    }
    aom_partition_abort(&self->partition);
    aom_engine_rest(self->partition.engine);
    self->in_use = 0;
    self->broken = code != 0;
    return NULL;
}

int aom_lane_open(const aom_ranks *ranks, aom_devices *devices, const aom_order *order,
                  aom_lane **lane, aom_reply *reply, aom_error *error)
{
    aom_lane *self = aom_pages_alloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->spin = order->terms.spin ? AOM_SPIN_TIME : 0;
    self->drowsiest = 16 * aom_earlier(order->terms.deadline, AOM_SECOND);
    aom_engine *engine = NULL;
    int code = aom_engine_create(devices, &order->engine, &engine, error);
    if (code == 0)
        code = aom_partition_open(&self->partition, engine, false, false, error);
    if (code == 0)
        code = aom_mailbox_open(&self->box, ranks, 0, order->lane, error);
    if (code == 0)
        code = aom_thread_start(&self->thread, "partition", serve, self, error);
    if (code != 0) {
        aom_lane_close(self);
        return code;
    }
    self->started = true;
    reply->kind = engine->ops->kind;
    reply->has_f16 = engine->ops->has_f16;
    *lane = self;
    return 0;
}

static void clear(aom_lane *self, shelf *it)
{
    aom_engine *engine = self->partition.engine;
    aom_bundle_destroy(it->answer);
    engine->ops->retire(engine, it->block);
}

void aom_lane_close(aom_lane *lane)
{
    lane->closing = true;
    if (lane->started)
        pthread_join(lane->thread, NULL);
    for (size_t i = 0; i < SHELVES; i++)
        if (lane->shelf[i].number != 0)
            clear(lane, &lane->shelf[i]);
    aom_mailbox_close(&lane->box);
    aom_partition_close(&lane->partition);
    aom_pages_free(lane);
}

int aom_lane_shelve(aom_lane *lane, uint64_t number, aom_prepared *block, aom_error *error)
{
    shelf made = {.block = block}, *vacant = find(lane, 0);
    int code = vacant ? aom_bundle_create(&lane->box, number, block->rows, &(aom_storage){0},
                                          &made.answer, error)
                      : aom_fail(error, ENOSPC, "a partition holds at most %d blocks", SHELVES);
    if (code != 0) {
        clear(lane, &made);
        return code;
    }
    vacant->block = block;
    vacant->answer = made.answer;
    vacant->number = number;
    return 0;
}

/* Rank 0 has ended or withdrawn every frame of that block, so the wait is short. */
void aom_lane_retire(aom_lane *lane, uint64_t number)
{
    shelf *it = find(lane, number);
    if (!it)
        return;
    it->number = 0;
    while (lane->in_use == number)
        aom_sleep(100 * AOM_US);
    clear(lane, it);
}

pthread_t aom_lane_thread(const aom_lane *lane)
{
    return lane->thread;
}

const aom_error *aom_lane_fault(const aom_lane *lane)
{
    return lane->broken ? &lane->fault : NULL;
}

aom_engine *aom_lane_engine(const aom_lane *lane)
{
    return lane->partition.engine;
}

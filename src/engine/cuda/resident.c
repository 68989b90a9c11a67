/* Running frames on the resident kernel, which is launched by the first frame after a rest. */
#include "engine/cuda/resident.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

/* A faulted kernel just falls silent, so the driver is asked this often once a frame is late. */
#define QUERY_INTERVAL (5 * AOM_MS)
/* Close to the wrap, so that every run crosses it instead of only those that last 25 days. */
#define FIRST_SEQUENCE (UINT32_MAX - 20)

static aom_resident_mailbox *mailbox_of(const aom_resident *self)
{
    return self->mailbox->host;
}

static void ring_up_to(aom_resident *self, size_t bells)
{
    uint64_t word = (uint64_t)self->sequence << 32 | self->order;
    for (; self->bells < bells; self->bells++)
        __atomic_store_n(&mailbox_of(self)->bell[self->bells].word, word, __ATOMIC_RELEASE);
}

static void ring(aom_resident *self, uint32_t order, size_t bells)
{
    self->rings++;
    self->sequence++;
    self->order = order;
    self->bells = 0;
    ring_up_to(self, bells);
}

static bool has_left(const aom_resident *self)
{
    return __atomic_load_n(&mailbox_of(self)->left.word, __ATOMIC_RELAXED) == self->launch.number;
}

/* Does not wait: the next launch queues behind the kernel that is leaving. */
static void dismiss(aom_engine *engine)
{
    aom_resident *self = (aom_resident *)engine;
    if (self->running)
        ring(self, 0, AOM_RESIDENT_GATEWAYS);
    self->running = false;
}

/* Words left from long ago could pass for this frame's once the sequence has wrapped. */
static bool is_recent(const aom_resident *self, uint64_t rung)
{
    return rung != 0 && self->rings - rung < INT32_MAX;
}

static void retag(const aom_resident *self, aom_resident_block *block)
{
    /* The spare words of a launch with fewer blocks are never written. */
    size_t first = is_recent(self, block->rung) ? block->base.rows : 0;
    for (size_t r = first; r < block->words; r++)
        atomic_store_explicit(&block->outbox[r], (uint64_t)self->sequence << 32,
                              memory_order_relaxed);
    block->rung = self->rings + 1;
}

static void launch(aom_resident *self, uint32_t blocks)
{
    self->launch.number++;
    self->launch.first_sequence = self->sequence;
    self->launch.blocks = blocks;
    cudaError_t status = cudaSetDevice(self->user.card->device);
    if (!status)
        status = aom_resident_start(&self->launch, self->user.stream);
    self->running = !aom_cuda_check(status, "cannot launch the kernel", &self->base.failure);
}

/* Where the gateways are to find the input. */
static uint32_t choose_source(aom_resident *self)
{
    const aom_raw *raw = self->base.raw;
    aom_resident_mailbox *mailbox = mailbox_of(self);
    if (!self->running)
        self->raw_rung = 0;
    if (!raw)
        return AOM_RESIDENT_FROM_INBOX;
    /* The frame is being done again, and its pixels may have been overwritten by now. */
    if (self->base.taken)
        return AOM_RESIDENT_FROM_NOWHERE;
    bool recent = is_recent(self, self->raw_rung);
    self->raw_rung = self->rings + 1;
    /* Reading the description costs the gateways a trip across the bus. */
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
    if (recent && memcmp(&mailbox->raw, raw, sizeof *raw) == 0)
        return AOM_RESIDENT_FROM_RAW;
    mailbox->raw = *raw;
    uint64_t old = (uint64_t)self->sequence << 32;
    for (int i = 0; i < AOM_RESIDENT_GATEWAYS; i++)
        mailbox->finite[i] = mailbox->digest[i] = mailbox->flux[i][0] = mailbox->flux[i][1] = old;
    return AOM_RESIDENT_FROM_NEW_RAW;
}

static void send_frame(aom_resident *self, uint32_t tiles, size_t bells)
{
    aom_resident_block *block = (aom_resident_block *)self->base.current;
    uint32_t blocks = aom_card_share(&self->user);
    if (blocks != self->launch.blocks || has_left(self))
        dismiss(&self->base);
    /* A new launch may divide the input otherwise. */
    if (!self->running && bells < AOM_RESIDENT_GATEWAYS)
        return;
    retag(self, block);
    uint32_t source = choose_source(self);
    block->backwards = !block->backwards && block->tile_columns == 0;
    /* Where a frame has several products, the largest keeps the chip. */
    bool hold = block->base.rows * block->base.columns >= self->user.weight;
    ring(self,
         tiles << AOM_RESIDENT_TILES_SHIFT | block->id | source | (hold ? AOM_RESIDENT_HOLD : 0) |
             (block->backwards ? AOM_RESIDENT_BACKWARDS : 0),
         bells);
    if (!self->running)
        launch(self, blocks);
    self->gathered = 0;
    self->next_query = aom_now() + QUERY_INTERVAL;
    aom_card_note_frame(self->user.card);
}

static void begin(aom_engine *engine)
{
    ((aom_resident *)engine)->order = 0;
}

static void offer(aom_resident *self, uint32_t tiles, size_t bells)
{
    const uint32_t below = (1U << AOM_RESIDENT_TILES_SHIFT) - 1;
    if (self->order == 0) {
        send_frame(self, tiles, bells);
        return;
    }
    if (tiles > self->order >> AOM_RESIDENT_TILES_SHIFT) {
        self->order = tiles << AOM_RESIDENT_TILES_SHIFT | (self->order & below);
        self->bells = 0;
    }
    ring_up_to(self, bells);
}

static void feed(aom_engine *engine, size_t first, size_t count)
{
    (void)first, (void)count;
    aom_resident *self = (aom_resident *)engine;
    const aom_resident_block *block = (const aom_resident_block *)engine->current;
    size_t tiles = AOM_RESIDENT_ALL_TILES, bells = AOM_RESIDENT_GATEWAYS;
    /* With fewer gateways, each has a larger part. */
    bool all_gateways = self->running && self->launch.blocks >= AOM_RESIDENT_GATEWAYS;
    if (!aom_engine_is_fed(engine) && block->tile_columns > 0)
        tiles = aom_min_size(engine->fed / block->tile_columns, block->tiles - 1);
    else if (!aom_engine_is_fed(engine))
        bells = all_gateways ? engine->fed / 4 / AOM_RESIDENT_PART(block->quads, bells) : 0;
    if (tiles > 0 && bells > 0)
        offer(self, (uint32_t)tiles, bells);
}

/* Takes the answers that have come, in order. True once that is all of them. */
static bool gather(aom_resident *self)
{
    const aom_resident_block *block = (const aom_resident_block *)self->base.current;
    const _Atomic uint64_t *outbox = block->outbox;
    float *result = block->base.result;
    size_t r = self->gathered;
    size_t rows = block->base.rows > self->launch.blocks ? block->base.rows : self->launch.blocks;
    for (uint32_t sequence = self->sequence; r < rows; r++) {
        uint64_t word = atomic_load_explicit(&outbox[r], memory_order_relaxed);
        if (word >> 32 != sequence)
            break;
        uint32_t bits = (uint32_t)word;
        memcpy(&result[r], &bits, sizeof bits);
    }
    self->gathered = r;
    atomic_thread_fence(memory_order_acquire);
    return r == rows;
}

static void look_for_fault(aom_resident *self)
{
    cudaError_t status = cudaStreamQuery(self->user.stream);
    if (status != cudaErrorNotReady)
        aom_cuda_check(status, "the kernel failed", &self->base.failure);
    self->next_query = aom_now() + QUERY_INTERVAL;
}

static bool has_come(const aom_resident *self, const uint64_t *word, uint32_t *payload)
{
    uint64_t seen = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    *payload = (uint32_t)seen;
    return seen >> 32 == self->sequence;
}

/* True once every gateway has reported. */
static bool gather_findings(aom_resident *self)
{
    const aom_resident_mailbox *mailbox = mailbox_of(self);
    const aom_raw *raw = self->base.raw;
    aom_findings found = {.finite = true};
    for (size_t i = 0; i < aom_min_size(self->launch.blocks, AOM_RESIDENT_GATEWAYS); i++) {
        uint32_t finite, digest, halves[2] = {0};
        if (!has_come(self, &mailbox->finite[i], &finite) ||
            !has_come(self, &mailbox->digest[i], &digest) ||
            (raw->summed && !(has_come(self, &mailbox->flux[i][0], &halves[0]) &&
                              has_come(self, &mailbox->flux[i][1], &halves[1]))))
            return false;
        double flux;
        memcpy(&flux, halves, sizeof flux);
        found.finite = found.finite && finite;
        found.digest += digest;
        found.flux += flux;
    }
    self->base.findings = found;
    return true;
}

/* AOM_POLL_DONE once `has_all`. */
static aom_poll await_words(aom_resident *self, bool (*has_all)(aom_resident *), int64_t deadline)
{
    while (!has_all(self)) {
        int64_t now = aom_now();
        /* It ran out of patience just as the frame was rung; a new kernel does the frame again. */
        if (has_left(self))
            send_frame(self, AOM_RESIDENT_ALL_TILES, AOM_RESIDENT_GATEWAYS);
        else if (now >= self->next_query)
            look_for_fault(self);
        if (self->base.failure.code != 0)
            return AOM_POLL_FAILED;
        if (now >= deadline)
            return AOM_POLL_NOT_YET;
    }
    return AOM_POLL_DONE;
}

static aom_poll take(aom_engine *engine, int64_t deadline)
{
    aom_poll answer = await_words((aom_resident *)engine, gather_findings, deadline);
    return answer == AOM_POLL_DONE ? AOM_POLL_TAKEN : answer;
}

static aom_poll poll_outbox(aom_engine *engine, int64_t deadline)
{
    aom_resident *self = (aom_resident *)engine;
    aom_poll answer = await_words(self, gather, deadline);
    if (answer != AOM_POLL_DONE)
        return answer;
    /* Another user may be waiting for the multiprocessors that have just become its share. */
    if (self->user.card->quiet || self->launch.blocks > aom_card_share(&self->user))
        dismiss(engine);
    return AOM_POLL_DONE;
}

/* A frame that the kernel has begun is let run to its end, on whatever is in the inbox. */
static void abort_frame(aom_engine *engine)
{
    aom_resident *self = (aom_resident *)engine;
    if (engine->failure.code == 0 && self->order != 0) {
        offer(self, AOM_RESIDENT_ALL_TILES, AOM_RESIDENT_GATEWAYS);
        if (poll_outbox(engine, aom_now() + AOM_SECOND) == AOM_POLL_NOT_YET)
            aom_error_set(&engine->failure, ETIME, "the kernel does not answer");
    }
    if (engine->failure.code != 0)
        dismiss(engine);
}

static void destroy(aom_engine *engine)
{
    aom_resident *self = (aom_resident *)engine;
    dismiss(engine);
    aom_card_leave(&self->user);
    aom_card_free(self->user.card, self->launch.board);
    aom_card_unpin(self->user.card, self->mailbox);
    free(self);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_RESIDENT,
    .has_f16 = true,
    .prepare = aom_resident_prepare,
    .retire = aom_resident_retire,
    .begin = begin,
    .feed = feed,
    .take = take,
    .poll = poll_outbox,
    .abort = abort_frame,
    .rest = dismiss,
    .destroy = destroy,
};

static int set_up(aom_resident *self, aom_error *error)
{
    aom_card *card = self->user.card;
    aom_resident_board board = {0};
    for (int i = 0; i < AOM_RESIDENT_GATEWAYS; i++)
        board.ready[i].word = (uint64_t)FIRST_SEQUENCE << 32;
    void *memory = NULL;
    int code = aom_card_pin(card, sizeof(aom_resident_mailbox), &self->mailbox, error);
    if (code == 0)
        code = aom_card_alloc(card, sizeof board, &memory, error);
    if (code != 0)
        return code;
    self->sequence = FIRST_SEQUENCE;
    self->launch = (aom_resident_launch){.mailbox = self->mailbox->device,
                                         .board = memory,
                                         .on_chip_bytes = (uint32_t)card->on_chip_bytes};
    return aom_card_write(card, memory, &board, sizeof board, error);
}

int aom_resident_create(aom_card *card, aom_engine **engine, aom_error *error)
{
    aom_resident *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->base.ops = &ops;
    int code = aom_card_join(card, &self->user, 1, error);
    if (code != 0) {
        free(self);
        return code;
    }
    code = set_up(self, error);
    if (code == 0)
        *engine = &self->base;
    else
        destroy(&self->base);
    return code;
}

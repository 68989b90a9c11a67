#include "engine/remote/proxy_frame.h"

/* A worker that is overdue with an earlier frame gets no longer than this to catch up, so that the
 * loop stays alert while it is stalled. So does any worker once the job is stopping. */
#define GRACE (20 * AOM_MS)

static int read_letter(aom_proxy *self, const aom_letter *letter, aom_error *error)
{
    const aom_label *label = &letter->label;
    if (label->kind == AOM_LETTER_FAILED)
        return aom_fail(error, EIO, "%.*s", (int)sizeof letter->text - 1, letter->text);
    if (self->asked == 0 || label->frame != self->asked)
        return aom_fail(error, EPROTO, "the rank has answered a frame that it was not given");
    if (label->last)
        self->asked = 0;
    if (label->frame != self->frame)
        return 0;
    const aom_proxy_block *block = (const aom_proxy_block *)self->base.current;
    return aom_letter_unpack(letter, block->number, block->base.result, block->base.rows,
                             &self->received, error);
}

static int receive(aom_proxy *self, aom_error *error)
{
    const aom_letter *letter = NULL;
    int code = 0;
    while (code == 0 && self->asked != 0 &&
           (code = aom_mailbox_peek(&self->box, &letter, error)) == 0 && letter)
        if ((code = read_letter(self, letter, error)) == 0)
            code = aom_mailbox_pop(&self->box, error);
    return code;
}

static int withdraw(aom_proxy *self, aom_error *error)
{
    bool sent = false;
    int code =
        self->must_withdraw ? aom_mailbox_notify(&self->box, self->asked, NULL, &sent, error) : 0;
    self->must_withdraw &= !sent;
    return code;
}

static bool is_behind(const aom_proxy *self)
{
    return self->asked != 0 && self->asked != self->frame;
}

/* Whatever has been fed, once the worker is through with the frame before. */
static int send(aom_proxy *self, aom_error *error)
{
    const aom_proxy_block *block = (const aom_proxy_block *)self->base.current;
    int code = withdraw(self, error);
    if (code == 0 && is_behind(self))
        code = receive(self, error);
    if (code != 0 || is_behind(self))
        return code;
    code = aom_bundle_send(block->input, self->frame, block->base.inbox, self->base.fed,
                           &self->sent, error);
    if (self->sent > 0)
        self->asked = self->frame;
    return code;
}

void aom_proxy_begin(aom_engine *engine)
{
    aom_proxy *self = (aom_proxy *)engine;
    self->frame++;
    self->sent = self->received = 0;
    self->fed_at = 0;
}

void aom_proxy_feed(aom_engine *engine, size_t first, size_t count)
{
    (void)first, (void)count;
    aom_proxy *self = (aom_proxy *)engine;
    send(self, &engine->failure);
    if (aom_engine_is_fed(engine))
        self->fed_at = aom_now();
}

static bool is_late(const aom_proxy *self, int64_t now)
{
    int64_t waited = now - self->fed_at;
    bool hopeless = (is_behind(self) && now >= self->due) || aom_cluster_is_stopping(self->cluster);
    return waited >= self->terms.deadline || (hopeless && waited >= GRACE);
}

aom_poll aom_proxy_poll(aom_engine *engine, int64_t deadline)
{
    aom_proxy *self = (aom_proxy *)engine;
    for (;;) {
        /* Before the look, so that an answer that was there in time is never called late. */
        int64_t now = aom_now();
        if (send(self, &engine->failure) != 0 ||
            (!is_behind(self) && receive(self, &engine->failure) != 0))
            return AOM_POLL_FAILED;
        if (self->received == engine->current->rows)
            return AOM_POLL_DONE;
        if (is_late(self, now))
            return AOM_POLL_LATE;
        if (now >= deadline)
            return AOM_POLL_NOT_YET;
        aom_ranks_pause(now - self->fed_at, self->terms.spin ? AOM_NEVER : 0);
    }
}

/* The worker's answer is left for a later frame to throw away. */
void aom_proxy_abort(aom_engine *engine)
{
    aom_proxy *self = (aom_proxy *)engine;
    if (engine->failure.code != 0 || self->asked != self->frame)
        return;
    self->due = (self->fed_at ? self->fed_at : aom_now()) + self->terms.deadline;
    self->must_withdraw = self->sent < ((const aom_proxy_block *)engine->current)->input->count;
    withdraw(self, &engine->failure);
}

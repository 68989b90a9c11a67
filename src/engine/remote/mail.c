#include "engine/remote/mail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

int aom_slot_open(aom_slot *slot, const aom_ranks *ranks, aom_route route, size_t bytes,
                  aom_error *error)
{
    *slot = (aom_slot){ranks->mpi, NULL, aom_lines_alloc(bytes, 1), route.outgoing};
    if (!slot->buffer)
        return aom_fail_memory(error);
    int code = slot->mpi->plan(ranks->world, route, slot->buffer, bytes, &slot->post, error);
    return code == 0 && !route.outgoing ? aom_slot_launch(slot, error) : code;
}

/* MPI cannot withdraw a send. The buffer of one that a stalled rank has not taken is left to it. */
void aom_slot_close(aom_slot *slot)
{
    bool ours = true;
    if (slot->post && slot->outgoing)
        aom_slot_test(slot, &ours, NULL);
    if (slot->post)
        slot->mpi->drop(slot->post);
    if (ours)
        free(slot->buffer);
    *slot = (aom_slot){0};
}

int aom_mailbox_open(aom_mailbox *box, const aom_ranks *ranks, int peer, int lane, aom_error *error)
{
    *box = (aom_mailbox){.ranks = ranks, .out = {peer, lane, true}};
    int code = aom_slot_open(&box->notice, ranks, box->out,
                             sizeof(aom_label) + sizeof((aom_letter *)0)->text, error);
    /* MPI fills them in the order in which they were launched. */
    for (size_t i = 0; code == 0 && i < AOM_MAILBOX_SLOTS; i++)
        code = aom_slot_open(&box->ring[i], ranks, (aom_route){peer, lane, false},
                             sizeof(aom_letter), error);
    return code;
}

void aom_mailbox_close(aom_mailbox *box)
{
    aom_slot_close(&box->notice);
    for (size_t i = 0; i < AOM_MAILBOX_SLOTS; i++)
        aom_slot_close(&box->ring[i]);
}

int aom_mailbox_peek(aom_mailbox *box, const aom_letter **letter, aom_error *error)
{
    bool come = false;
    int code = aom_slot_test(&box->ring[box->head], &come, error);
    *letter = come ? box->ring[box->head].buffer : NULL;
    return code;
}

int aom_mailbox_pop(aom_mailbox *box, aom_error *error)
{
    const aom_slot *slot = &box->ring[box->head];
    box->head = (box->head + 1) % AOM_MAILBOX_SLOTS;
    return aom_slot_launch(slot, error);
}

int aom_mailbox_notify(aom_mailbox *box, uint64_t frame, const char *text, bool *sent,
                       aom_error *error)
{
    int code = aom_slot_test(&box->notice, sent, error);
    if (!*sent)
        return code;
    aom_label *label = box->notice.buffer;
    *label = (aom_label){
        .frame = frame, .kind = text ? AOM_LETTER_FAILED : AOM_LETTER_DROPPED, .last = true};
    if (text)
        snprintf((char *)(label + 1), sizeof((aom_letter *)0)->text, "%s", text);
    return aom_slot_launch(&box->notice, error);
}

/* Where the letter that begins at `first` ends. */
static size_t end_of_letter(aom_tiling tiling, size_t length, size_t first)
{
    size_t tile = tiling.count > 1 ? first / tiling.width + 1 : 1;
    return aom_min_size(first + AOM_MESSAGE_VALUES,
                        tile < tiling.count ? tile * tiling.width : length);
}

int aom_bundle_create(const aom_mailbox *box, uint64_t block, size_t length,
                      const aom_storage *storage, aom_bundle **bundle, aom_error *error)
{
    aom_tiling tiling = aom_tiling_of(storage, length);
    size_t most = tiling.count + length / AOM_MESSAGE_VALUES;
    aom_bundle *self = *bundle = calloc(1, sizeof *self + most * sizeof *self->slot);
    int code = self ? 0 : aom_fail_memory(error);
    for (size_t first = 0, end = 0; code == 0 && first < length; first = end) {
        end = end_of_letter(tiling, length, first);
        aom_slot *slot = &self->slot[self->count++];
        code = aom_slot_open(slot, box->ranks, box->out,
                             sizeof(aom_label) + (end - first) * sizeof(float), error);
        if (code == 0)
            *(aom_label *)slot->buffer = (aom_label){.block = block,
                                                     .first = first,
                                                     .count = (uint32_t)(end - first),
                                                     .last = end == length};
    }
    return code;
}

void aom_bundle_destroy(aom_bundle *bundle)
{
    for (size_t i = 0; bundle && i < bundle->count; i++)
        aom_slot_close(&bundle->slot[i]);
    free(bundle);
}

int aom_bundle_send(const aom_bundle *bundle, uint64_t frame, const float *vector, size_t available,
                    size_t *next, aom_error *error)
{
    for (; *next < bundle->count; ++*next) {
        const aom_slot *slot = &bundle->slot[*next];
        aom_label *label = slot->buffer;
        bool ours = false;
        int code = label->first + label->count <= available ? aom_slot_test(slot, &ours, error) : 0;
        if (!ours)
            return code;
        label->frame = frame;
        memcpy(label + 1, vector + label->first, label->count * sizeof *vector);
        if ((code = aom_slot_launch(slot, error)) != 0)
            return code;
    }
    return 0;
}

int aom_letter_unpack(const aom_letter *letter, uint64_t block, float *vector, size_t length,
                      size_t *done, aom_error *error)
{
    const aom_label *label = &letter->label;
    size_t end = *done + label->count;
    if (label->kind != AOM_LETTER_VALUES || label->block != block || label->first != *done ||
        label->count > AOM_MESSAGE_VALUES || end > length || label->last != (end == length))
        return aom_fail(error, EPROTO, "a message between ranks does not fit its frame");
    memcpy(vector + *done, letter->values, label->count * sizeof *vector);
    *done = end;
    return 0;
}

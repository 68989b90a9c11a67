#include "daemon/worker/upload.h"

#include <string.h>

#include "base/memory.h"
#include "base/room.h"

#define STRIPE_VALUES ((size_t)32 << 10)

static aom_matrix_view stripe_of(const aom_upload *self)
{
    size_t columns = self->begun.columns;
    size_t rows = aom_min_size(self->stripe_rows, self->begun.rows - self->rows_done);
    return (aom_matrix_view){self->stripe, rows, columns, columns, 1};
}

/* Or the kernel would kill this rank, and the job with it, for a matrix that could be refused. */
static int check_room(const aom_order *order, bool staged, aom_error *error)
{
    bool half = !staged && order->storage.precision == AOM_PRECISION_F16;
    size_t bytes = order->rows * order->columns * (half ? sizeof(uint16_t) : sizeof(float));
    size_t room = aom_room_of_process();
    if (bytes <= room)
        return 0;
    return aom_fail(error, ENOMEM, "a block of %zu x %zu needs %zu MiB, and its host has %zu left",
                    order->rows, order->columns, bytes >> 20, room >> 20);
}

int aom_upload_begin(aom_upload *upload, aom_engine *engine, const aom_order *order,
                     aom_error *error)
{
    aom_upload_drop(upload);
    bool staged = !engine->ops->fill;
    size_t rows = aom_round_up(STRIPE_VALUES / order->columns + 1, AOM_STRIPE_STEP);
    *upload = (aom_upload){.engine = engine,
                           .begun = *order,
                           .stripe_rows = staged ? order->rows : aom_min_size(rows, order->rows)};
    aom_matrix_view shape = {.rows = order->rows, .columns = order->columns};
    int code = check_room(order, staged, error);
    if (code == 0 && !staged)
        code = engine->ops->reserve(engine, &shape, &order->storage, &upload->prepared, error);
    if (code == 0 &&
        !(upload->stripe = aom_pages_alloc(upload->stripe_rows * order->columns * sizeof(float))))
        code = aom_fail_memory(error);
    if (code != 0)
        aom_upload_drop(upload);
    return code;
}

static size_t values_left(const aom_upload *self)
{
    return (self->begun.rows - self->rows_done) * self->begun.columns - self->held;
}

static int refuse(aom_error *error)
{
    return aom_fail(error, EPROTO, "a piece of the matrix does not fit its block");
}

int aom_upload_add(aom_upload *upload, const aom_long_order *piece, aom_error *error)
{
    size_t count = piece->order.count;
    if (piece->order.block != upload->begun.block || count > AOM_MESSAGE_VALUES ||
        count > values_left(upload))
        return refuse(error);
    for (size_t at = 0; at < count;) {
        aom_matrix_view stripe = stripe_of(upload);
        size_t whole = stripe.rows * stripe.columns;
        size_t part = aom_min_size(count - at, whole - upload->held);
        memcpy(upload->stripe + upload->held, piece->values + at, part * sizeof(float));
        at += part;
        upload->held += part;
        if (upload->held < whole || !upload->prepared)
            continue;
        upload->engine->ops->fill(upload->engine, upload->prepared, upload->rows_done, &stripe);
        upload->rows_done += stripe.rows;
        upload->held = 0;
    }
    return 0;
}

int aom_upload_finish(aom_upload *upload, const aom_order *order, aom_prepared **prepared,
                      aom_error *error)
{
    aom_engine *engine = upload->engine;
    aom_matrix_view whole = stripe_of(upload);
    int code = order->block != upload->begun.block || values_left(upload) > 0 ? refuse(error) : 0;
    if (code == 0 && !upload->prepared)
        code = engine->ops->prepare(engine, &whole, &order->storage, &upload->prepared, error);
    if (code == 0) {
        *prepared = upload->prepared;
        upload->prepared = NULL;
    }
    aom_upload_drop(upload);
    return code;
}

void aom_upload_drop(aom_upload *upload)
{
    if (upload->prepared)
        upload->engine->ops->retire(upload->engine, upload->prepared);
    aom_pages_free(upload->stripe);
    *upload = (aom_upload){0};
}

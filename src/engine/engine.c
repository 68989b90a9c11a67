/* The bookkeeping that every engine shares. */
#include "engine/engine.h"

#include <string.h>

int aom_engine_reserve_and_fill(aom_engine *engine, const aom_matrix_view *block,
                                const aom_storage *storage, aom_prepared **prepared,
                                aom_error *error)
{
    int code = engine->ops->reserve(engine, block, storage, prepared, error);
    if (code == 0)
        engine->ops->fill(engine, *prepared, 0, block);
    return code;
}

void aom_engine_begin(aom_engine *engine, aom_prepared *block)
{
    engine->current = block;
    engine->fed = 0;
    engine->raw = NULL;
    engine->taken = false;
    if (engine->ops->begin && engine->failure.code == 0)
        engine->ops->begin(engine);
}

void aom_engine_feed(aom_engine *engine, const aom_columns *columns)
{
    if (columns->raw && !engine->ops->take)
        aom_error_set(&engine->failure, ENOTSUP, "this engine takes input from host memory only");
    if (engine->failure.code != 0)
        return;
    float *place = engine->current->inbox + columns->first;
    engine->raw = columns->raw;
    if (place != columns->values && (!engine->raw || engine->raw->less_inbox))
        memcpy(place, columns->values, columns->count * sizeof *place);
    engine->fed += columns->count;
    if (engine->ops->feed)
        engine->ops->feed(engine, columns->first, columns->count);
}

aom_poll aom_engine_poll(aom_engine *engine, int64_t deadline)
{
    if (engine->failure.code != 0)
        return AOM_POLL_FAILED;
    if (!aom_engine_is_fed(engine))
        return AOM_POLL_NOT_YET;
    if (!engine->taken) {
        aom_poll answer = engine->raw ? engine->ops->take(engine, deadline) : AOM_POLL_TAKEN;
        engine->taken = answer == AOM_POLL_TAKEN;
        return answer;
    }
    aom_poll answer = engine->ops->poll(engine, deadline);
    if (answer == AOM_POLL_DONE)
        engine->current = NULL;
    return answer;
}

void aom_engine_abort(aom_engine *engine)
{
    if (engine->current && engine->ops->abort)
        engine->ops->abort(engine);
    engine->current = NULL;
}

void aom_engine_rest(aom_engine *engine)
{
    if (engine->ops->rest)
        engine->ops->rest(engine);
}

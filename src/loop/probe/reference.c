/* take-reference. */
#include "loop/probe/session.h"

#define RING_BYTES ((size_t)32 << 20)

static int add_up(aom_session *session, double *mean, aom_error *error)
{
    while (session->done < session->total) {
        const aom_slot *slot = NULL;
        int code = aom_session_next(session, &slot, error);
        if (code != 0)
            return code;
        if (slot->probing || !aom_session_sense(session, slot, false))
            continue;
        for (size_t i = 0; i < session->inputs; i++)
            mean[i] += session->pixels[i];
        session->done++;
        aom_session_advance(session);
    }
    for (size_t i = 0; i < session->inputs; i++)
        mean[i] /= (double)session->total;
    return 0;
}

int aom_take_reference(aom_loop *loop, uint64_t frames, const aom_onlooker *onlooker,
                       aom_array *reference, aom_error *error)
{
    aom_session session;
    *reference = (aom_array){0};
    int code = aom_session_open(&session, loop, onlooker, RING_BYTES, 4096, error);
    session.total = frames;
    if (code == 0)
        code = aom_array_create(AOM_FLOAT64, &session.tap->geometry.input, reference, error);
    if (code == 0)
        code = add_up(&session, reference->data, error);
    if (code == 0)
        code = aom_session_verify(&session, error);
    code = aom_session_close(&session, code, error);
    if (code != 0)
        aom_array_free(reference);
    return code;
}

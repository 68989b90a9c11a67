/* A tap on a running loop, and the means to poke its mirror. */
#ifndef AOM_LOOP_PROBE_SESSION_H
#define AOM_LOOP_PROBE_SESSION_H

#include "loop/path/tap.h"
#include "loop/probe/probe.h"

typedef struct aom_session {
    aom_loop *loop;
    const aom_onlooker *onlooker;
    uint64_t done, total; /* the caller's, for the onlooker */
    aom_recipe *recipe;   /* as it was at the start, without its matrices' elements */
    size_t inputs, outputs;
    double *pixels; /* of the latest aom_session_sense */
    float *base;    /* the mirror's command before the pokes */

    aom_tap *tap;
    bool holding;
    int64_t deadline, next_report;
    uint64_t ticket, pokes;
} aom_session;

/* The ring takes up to `bytes`, but no more than `frames` need. Close it even if this fails. */
int aom_session_open(aom_session *session, aom_loop *loop, const aom_onlooker *onlooker,
                     size_t bytes, uint64_t frames, aom_error *error);
/* No more frames go into the tap once this has returned. */
void aom_session_unplug(aom_session *session);
/* Restores the mirror if it was poked. Returns `code`, or else a failure of its own. */
int aom_session_close(aom_session *session, int code, aom_error *error);

/* Fails if the onlooker has gone, or the daemon is stopping. */
int aom_session_check(aom_session *session, aom_error *error);
/* The next frame, which stays valid until the next call. */
int aom_session_next(aom_session *session, const aom_slot **slot, aom_error *error);
/* The last frame was of use, so the timeout begins again. */
void aom_session_advance(aom_session *session);

/* Calibrates a frame in float64 into `pixels`: dark, flat and normalisation, with or without the
 * mask. False if the loop would reject it. */
bool aom_session_sense(aom_session *session, const aom_slot *slot, bool masked);
/* Fails if the loop no longer calibrates as it did at the start. */
int aom_session_verify(aom_session *session, aom_error *error);

/* Takes the mirror, which must be open, and notes its `base`. */
int aom_session_take_mirror(aom_session *session, aom_error *error);
/* Returns once the command is on the mirror in full; *beat is the frame that it answered. */
int aom_session_poke(aom_session *session, float *command, uint64_t *beat, aom_error *error);

#endif

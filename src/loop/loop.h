/* One loop: its streams, its parameters, and the threads that keep it going. */
#ifndef AOM_LOOP_LOOP_H
#define AOM_LOOP_LOOP_H

#include "base/beacon.h"
#include "loop/path/course.h"
#include "loop/placement.h"
#include "loop/recipe/recipe.h"

/* What the loops of one daemon share. */
typedef struct aom_site {
    const char *directory; /* of the streams */
    const char *stash;     /* where large arrays may wait for a rollback; may be NULL */
    aom_devices *devices;
    aom_beacon stop;     /* set to 1 by whoever wants the daemon to stop */
    atomic_bool failed;  /* a loop did, and has logged why */
    atomic_bool serving; /* some loop has run, so another's misfit no longer stops the daemon */
    atomic_int ramps;    /* mirrors that are on their way somewhere */
} aom_site;

/* Why a loop is open. */
typedef struct aom_reason {
    char text[512];
} aom_reason;

typedef struct aom_loop_start_state {
    aom_recipe *recipe;
    aom_recipe *previous; /* for a rollback; may be NULL */
    aom_cause cause;      /* AOM_CLOSED: as the settings say */
    aom_reason earlier;   /* for AOM_CAUSE_RESTART; may be empty */
    /* Told, off the frame's path, that the loop is now open or (with NULL) closed. May be NULL. */
    void (*note_open)(void *context, const char *reason);
    void *context;
} aom_loop_start_state;

typedef struct aom_loop aom_loop;

/* Reads the files and prepares the matrices, as far as the streams that exist allow. It only looks
 * at those, so that a daemon with a fault in its last loop has driven no mirror. Takes over the
 * recipes, even if it fails. */
int aom_loop_create(aom_site *site, const aom_loop_start_state *state,
                    const aom_placement *placement, aom_loop **loop, aom_error *error);
/* Attaches to the streams if they are there, and from then on whenever they are. */
int aom_loop_start(aom_loop *loop, aom_error *error);
/* After the site's `stop` is set: ends the frames, and gives back the streams. It does not wait for
 * a file that is being read. */
void aom_loop_halt(aom_loop *loop);
/* After aom_loop_halt. This does wait. */
void aom_loop_destroy(aom_loop *loop);

/* What aom_loop_create would find, without a device being opened. Logs what it cannot verify. */
int aom_loop_check(aom_site *site, aom_recipe *recipe, aom_error *error);

/* Any thread may make the calls below. Each returns once it is in effect. */

json_t *aom_loop_status(aom_loop *loop);
/* For how long one of the loop's threads has not come round, with or without frames. It takes no
 * lock, so it answers even for a loop that is stuck. */
int64_t aom_loop_silence(const aom_loop *loop);

int aom_loop_open(aom_loop *loop, aom_error *error);
/* For that many commands, or with 0 for good. */
int aom_loop_close(aom_loop *loop, uint64_t frames, aom_error *error);
int aom_loop_zero(aom_loop *loop, aom_error *error);

#endif

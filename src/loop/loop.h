/* One loop: its streams, its parameters, and the threads that keep it going. */
#ifndef AOM_LOOP_LOOP_H
#define AOM_LOOP_LOOP_H

#include "base/beacon.h"
#include "base/json.h"
#include "loop/placement.h"

/* What the loops of one daemon share. */
typedef struct aom_site {
    const char *directory; /* of the streams */
    aom_devices *devices;
    aom_beacon stop;     /* set to 1 by whoever wants the daemon to stop */
    atomic_bool failed;  /* a loop did, and has logged why */
    atomic_bool serving; /* some loop has run, so another's misfit no longer stops the daemon */
} aom_site;

typedef struct aom_loop aom_loop;

/* Reads the files and prepares the matrix, as far as the streams that exist allow. It only looks
 * at those, so that a daemon with a fault in its last loop has driven no mirror. */
int aom_loop_create(aom_site *site, const aom_loop_settings *settings,
                    const aom_placement *placement, aom_loop **loop, aom_error *error);
/* Attaches to the streams if they are there, and from then on whenever they are. */
int aom_loop_start(aom_loop *loop, aom_error *error);
/* After the site's `stop` is set: ends the frames, and gives back the streams. It does not wait for
 * a file that is being read. */
void aom_loop_halt(aom_loop *loop);
/* After aom_loop_halt. This does wait. */
void aom_loop_destroy(aom_loop *loop);

/* What aom_loop_create would find, without a device being opened. Logs what it cannot verify. */
int aom_loop_check(aom_site *site, const aom_loop_settings *settings, aom_error *error);

/* Any thread may make the calls below. */

const char *aom_loop_name(const aom_loop *loop);
json_t *aom_loop_status(aom_loop *loop);

typedef struct aom_change {
    const aom_array *array[AOM_ARRAY_KEYS]; /* of any real type; NULL leaves that one as it is */
    aom_orientation orientation;            /* of the matrix; AUTO means the loop's setting */
} aom_change;

/* All of it takes effect between two frames, before this returns, or none of it does. */
int aom_loop_change(aom_loop *loop, const aom_change *change, aom_error *error);

#endif

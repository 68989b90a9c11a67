/* A loop, and what the daemon keeps beside it. */
#ifndef AOM_DAEMON_MEMBER_H
#define AOM_DAEMON_MEMBER_H

#include <sys/types.h>

#include "daemon/config.h"
#include "daemon/marker.h"
#include "daemon/store.h"
#include "loop/change.h"

typedef struct aom_member {
    aom_loop *loop;
    char name[AOM_NAME_BYTES];
    aom_marker marker;
    aom_trouble trouble; /* the store's */
    /* Only within a change. */
    aom_loop_settings *configured; /* as last read from the file */
    aom_store store;
    json_t *edits; /* for the log: what won over stored values, or lost its line; or NULL */
} aom_member;

/* Of the configuration's loop `index`, with its stored state. Needs no destroying if it fails. */
int aom_member_create(aom_member *member, aom_site *site, aom_config *config, size_t index,
                      const aom_placement *placement, bool reset_state, aom_error *error);
/* Once the start has succeeded: drops from the stored state what lost to an edit, so that undoing
 * the edit does not revive it, and removes what a kill left half written. */
void aom_member_settle(aom_member *member);
void aom_member_destroy(aom_member *member);
/* What aom_member_create would find. Writes nothing. */
int aom_member_check(aom_site *site, const aom_config *config, size_t index, bool reset_state,
                     aom_error *error);

/* Who asked for a change, and how. */
typedef struct aom_author {
    const char *command;
    uid_t uid;
    pid_t pid;
} aom_author;

/* A change that is being made for someone: begin, edit the change's recipe, prepare, store, commit,
 * and in any case end. */
typedef struct aom_amendment {
    aom_member *member;
    aom_change change;
    const aom_loop_settings *configured; /* a reload points this at the new */
    bool stored;                         /* but not committed */
} aom_amendment;

int aom_amendment_begin(aom_amendment *amendment, aom_member *member, aom_error *error);
int aom_amendment_store(aom_amendment *amendment, aom_error *error);
/* And logs it. */
int aom_amendment_commit(aom_amendment *amendment, const aom_author *author, aom_error *error);
/* Prepares, stores and commits. */
int aom_amendment_apply(aom_amendment *amendment, const aom_author *author, aom_error *error);
void aom_amendment_end(aom_amendment *amendment);

#endif

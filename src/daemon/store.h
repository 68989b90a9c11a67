/* One loop's folder in state_dir. docs/changes.md describes the format. */
#ifndef AOM_DAEMON_STORE_H
#define AOM_DAEMON_STORE_H

#include "daemon/files.h"
#include "daemon/trouble.h"
#include "loop/recipe/recipe.h"

#define AOM_STATE_VERSION 1

typedef struct aom_store {
    aom_path_text folder; /* "" if nothing is stored */
    int lock;             /* -1 until it is claimed */
    uint64_t serial;
    aom_trouble *trouble; /* the owner's; only saving needs it */
} aom_store;

aom_store aom_store_at(const char *state_dir, const char *loop);
aom_path_text aom_store_path(const aom_store *store, const char *name);
aom_path_text aom_store_array_path(const aom_store *store, aom_array_key key, uint64_t serial);
/* Whether anything has ever been stored there. */
bool aom_store_is_used(const aom_store *store);

/* Makes the folder, and keeps other daemons out of it. */
int aom_store_claim(aom_store *store, aom_error *error);
void aom_store_release(aom_store *store);
/* Renames the claimed folder to "LOOP.<label>-TIME", and releases it. */
int aom_store_set_aside(aom_store *store, const char *label, aom_path_text *aside,
                        aom_error *error);

/* The array that needs a file, or NULL. `key` may be -1. */
aom_ingredient *aom_stored_array(const aom_recipe *recipe, int key);
/* A restart finds the overrides once this returns. If it fails, the folder is as it was. */
int aom_store_save(aom_store *store, const aom_recipe *recipe, const aom_loop_settings *configured,
                   aom_error *error);
/* Removes the files that the recipe last saved does not need. */
void aom_store_tidy(const aom_store *store, const aom_recipe *recipe);

/* Reading needs no claim and no daemon, and writes nothing. EBADMSG: the state is damaged. */

/* The JSON of that loop's `state`, checked. NULL on failure, and if nothing was ever stored. */
int aom_store_read(const aom_store *store, const char *loop, json_t **state, aom_error *error);
/* The configuration with the overrides of the keys that have not been edited since. If some have,
 * *unedited gets them all, and is otherwise NULL. */
int aom_store_restore(aom_store *store, const aom_loop_settings *configured, aom_recipe **recipe,
                      aom_recipe **unedited, aom_error *error);
/* If the last change has no line in the log: its keys, as `recipe` has them. Otherwise NULL. */
json_t *aom_store_unlogged(const aom_store *store, const aom_recipe *recipe);

#endif

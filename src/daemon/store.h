/* One loop's folder in state_dir. docs/changes.md describes the format. */
#ifndef AOM_DAEMON_STORE_H
#define AOM_DAEMON_STORE_H

#include "daemon/files.h"
#include "loop/recipe/recipe.h"

#define AOM_STATE_VERSION 1

typedef struct aom_store {
    aom_path_text folder; /* "" if nothing is stored */
    int lock;             /* -1 until it is claimed */
    uint64_t serial;
} aom_store;

aom_store aom_store_at(const char *state_dir, const char *loop);
aom_path_text aom_store_path(const aom_store *store, const char *name);
aom_path_text aom_store_array_path(const aom_store *store, aom_array_key key, uint64_t serial);
/* Whether anything has ever been stored there. */
bool aom_store_is_used(const aom_store *store);

/* Makes the folder, and keeps other daemons out of it. */
int aom_store_claim(aom_store *store, aom_error *error);
void aom_store_release(aom_store *store);
/* Renames the claimed folder to "LOOP.<label>-TIME", logs that, and claims an empty one. */
int aom_store_set_aside(aom_store *store, const char *label, aom_error *error);

/* The overrides are on the disk when this returns. If it fails, what was there before still is. */
int aom_store_save(aom_store *store, const aom_recipe *recipe, const aom_loop_settings *configured,
                   aom_error *error);
/* Removes the files that the recipe last saved does not need. */
void aom_store_tidy(const aom_store *store, const aom_recipe *recipe);

/* The configuration with the overrides of the keys that have not been edited since. If some have,
 * *unedited gets them all, and is otherwise NULL. EBADMSG: the state is damaged. */
int aom_store_restore(aom_store *store, const aom_loop_settings *configured, aom_recipe **recipe,
                      aom_recipe **unedited, aom_error *error);

#endif

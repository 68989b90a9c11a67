/* Replacing a loop's parameters: begin, edit `recipe`, prepare, commit, and in any case end.
 * Until the commit nothing has changed, and no other change of this loop begins. */
#ifndef AOM_LOOP_CHANGE_H
#define AOM_LOOP_CHANGE_H

#include "loop/law/parameters.h"
#include "loop/loop.h"

typedef struct aom_change {
    aom_loop *loop;
    const aom_recipe *current; /* the loop's */
    aom_recipe *recipe;
    aom_parameters *set;
    bool passing;    /* a followed stream's: a rollback passes over it */
    bool forewarned; /* and not committed */
} aom_change;

int aom_change_begin(aom_loop *loop, aom_change *change, aom_error *error);
/* Makes `recipe` the one before the last change. Keys that then differ from `configured`, or from
 * the configuration's files, become overrides. */
int aom_change_roll_back(aom_change *change, const aom_loop_settings *configured, aom_error *error);
/* Everything slow, and nearly everything that can fail. */
int aom_change_prepare(aom_change *change, aom_error *error);
/* Before the change is stored. If it will open the loop, notes that now, so that no restart finds
 * the loop closed with its sign reversed. */
void aom_change_forewarn(aom_change *change);
/* Between two frames. Fails only if the streams have changed since the preparation. */
int aom_change_commit(aom_change *change, aom_error *error);
void aom_change_end(aom_change *change);

#endif

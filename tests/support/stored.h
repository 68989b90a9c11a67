/* A scene's state_dir, which is "state" among its scratch files. */
#ifndef TESTS_SUPPORT_STORED_H
#define TESTS_SUPPORT_STORED_H

#include "support/inquiry.h"

/* Before the daemon starts. */
void stored_enable(scene *self);
/* A file in the loop's folder. */
aom_path_text stored_path(const client *loop, const char *name);
/* The names in that folder, sorted, with a space after each. */
finding stored_names(const client *loop);
/* What `state` says of the overrides, which name each array and its checksum. */
finding stored_overrides(const client *loop);

void stored_kill(scene *self);
/* Kills the daemon, and starts it again with the scene's present configuration. */
void stored_restart(scene *self);

#endif

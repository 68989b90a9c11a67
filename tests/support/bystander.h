/* A loop that must notice nothing of a test's mischief. The scene's other process sends it frames
 * all the while, and checks every command against float64. */
#ifndef TESTS_SUPPORT_BYSTANDER_H
#define TESTS_SUPPORT_BYSTANDER_H

#include "support/scene.h"

/* Adds the loops "ho", of 5 x 12, for the test's own use, and "bystander". Returns the first. */
client *bystander_add(scene *self);
/* Once the scene has started. */
void bystander_begin(scene *self);
/* All of those. */
client *bystander_start(scene *self);
/* Waits for some more commands. Fails if any was wrong, or if a frame went unanswered. */
void bystander_end(scene *self);

/* An operator's `open-loop` gets through and holds the mirror, and `close-loop` undoes it. */
void operator_opens_and_closes(scene *self, client *loop);

#endif

/* aomatmul-ctl as a scene's other program, for commands that need frames to end. */
#ifndef TESTS_SUPPORT_BACKGROUND_H
#define TESTS_SUPPORT_BACKGROUND_H

#include "support/scene.h"

/* background_ctl(self, "take-reference", "ho") */
#define background_ctl(self, ...)                                                                  \
    background_start(self, RIG_ARGV("aomatmul-ctl", "-s", (self)->daemon.socket.text, __VA_ARGS__))
void background_start(scene *self, const char *const *argv);
/* False once it has ended. Fails the test after the deadline. */
bool background_runs(scene *self, int64_t deadline);
/* Waits for it to end with this status. `out` is all that it said, standard error included. */
said background_end(scene *self, int status);
/* Signals an offline program once it shows progress. It must die of the signal. */
said background_interrupt(scene *self, int signal);
/* The line of JSON among that, for json_decref. */
json_t *background_json(const scene *self);

/* How many scratch files have a name that matches the pattern. *first may be NULL. */
size_t files_matching(const scene *self, const char *pattern, aom_path_text *first);

#endif

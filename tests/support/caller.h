/* The control socket as a client in another language would use it, without the library. Every call
 * fails the test instead of returning an error. */
#ifndef TESTS_SUPPORT_CALLER_H
#define TESTS_SUPPORT_CALLER_H

#include <fcntl.h>

#include "support/scene.h"

#define SEALED (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW)
#define STATUS "{\"command\": \"status\"}\n"
#define LOAD(arrays) "{\"command\": \"load\", \"loop\": \"ho\", \"arrays\": [" arrays "]}\n"
#define ARRAY(key, type, shape)                                                                    \
    "{\"key\": \"" key "\", \"type\": \"" type "\", \"shape\": [" shape "]}"
#define MATRIX ARRAY("matrix", "float32", "5, 12")

int dial(const scene *self);
/* A connection that the daemon takes for another process's. */
int dial_as_another(const scene *self);
void dial_many(const scene *self, int *lines, size_t count);
void close_all(const int *descriptors, size_t count);
/* Lets this process, and those it starts, have so many. Skips the test if the host does not. */
void require_descriptors(size_t count);

/* For NULL, a file of holes. */
int memory_file(const void *bytes, size_t size, int seals);
void say(int line, const char *text);
/* Passes the file so many times, and leaves it open. False if the daemon has hung up. */
bool say_with_copies(int line, const char *text, int file, size_t copies);
/* Closes the file. */
void say_with(int line, const char *text, int file);

/* The next line that is not progress, for json_decref. */
json_t *hear_reply(int line);
/* That must be a refusal with these words or, for NULL, a success. */
void hear(int line, const char *refusal);
/* The daemon must hang up without another word. Closes the line. */
void hear_the_end(int line);

#endif

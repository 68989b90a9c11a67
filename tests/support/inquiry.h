/* Any part of a daemon's status, as text. */
#ifndef TESTS_SUPPORT_INQUIRY_H
#define TESTS_SUPPORT_INQUIRY_H

#include "support/scene.h"

/* A string as it is, anything else as compact JSON, and "" for what is absent. */
typedef struct finding {
    char text[2048];
} finding;

/* `path` is like "following/filter.gain/error": in the loop's status, or with NULL in the whole. */
finding inquire(scene *self, const client *loop, const char *path);
/* Waits until it contains `part` or, for NULL, is absent. */
void inquire_until(scene *self, const client *loop, const char *path, const char *part);

#define assert_status(self, loop, path, expected)                                                  \
    assert_string_equal(inquire(self, loop, path).text, expected)

#endif

/* Changes to JSON that leave it JSON. jansson is not instrumented, so nothing would guide blind
 * ones through it. */
#ifndef TESTS_FUZZ_JSON_MUTATOR_H
#define TESTS_FUZZ_JSON_MUTATOR_H

#include <stddef.h>

/* Replaces, adds, renames or drops one value of the JSON in `data`, and writes it as one line. New
 * names and strings are the loop's keys, their choices, or `words`, which ends with NULL. Returns
 * the new size; what is not JSON gets libFuzzer's own changes. */
size_t mutate_json(char *data, size_t size, size_t room, const char *const *words, unsigned *seed);

#endif

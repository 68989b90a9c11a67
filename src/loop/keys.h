/* A loop's keys. */
#ifndef AOM_LOOP_KEYS_H
#define AOM_LOOP_KEYS_H

#include <stdint.h>

#include "config/option.h"
#include "loop/settings.h"

#define AOM_KEYS_COMMAND "aomatmuld --keys"

extern const aom_option aom_loop_options[];
const aom_option *aom_array_option(aom_array_key key);

static inline uint64_t aom_option_bit(const aom_option *option)
{
    return UINT64_C(1) << (option - aom_loop_options);
}

/* Whether the keys make sense together. */
int aom_settings_check(const aom_loop_settings *settings, aom_error *error);
/* The same without file and line: the key that is at fault, or NULL. */
const char *aom_settings_fault(const aom_loop_settings *settings, aom_error *error);
/* Puts the loop's name before the error's message, and the file and line of `key`: the loop's own
 * line if the key is NULL or the file does not give it. */
int aom_settings_blame(const aom_loop_settings *settings, const char *key, aom_error *error);
#define aom_blame(...) aom_nonzero(aom_settings_blame(__VA_ARGS__))
/* Whether the stream's name is "<loop>_sync". */
bool aom_is_sync_of(const char *stream, const char *loop);

#endif

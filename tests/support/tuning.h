/* The parameters of a small loop as one value, with the float64 command that they give. A test
 * keeps one for before a change and one for after, and every command must be wholly of either. */
#ifndef TESTS_SUPPORT_TUNING_H
#define TESTS_SUPPORT_TUNING_H

#include "loop/roles.h"
#include "support/inquiry.h"

enum {
    TUNED_PIXELS = 12,
    TUNED_ACTUATORS = 7
};

/* Without POLC. The state is taken from the last command, so `filter.mult` must be 0 unless there
 * is neither a projection nor an offset. */
typedef struct tuning {
    size_t modes;
    double alpha;
    bool has[AOM_ARRAY_KEYS];
    double value[AOM_ARRAY_KEYS][TUNED_ACTUATORS * TUNED_PIXELS];
} tuning;

/* Adds a loop of that size to the scene. *first gets its matrix, and nothing else. */
client *tuning_add(scene *stage, const char *name, tuning *first);

aom_shape tuning_shape(const tuning *self, aom_array_key key);
/* Random values that suit the key. */
void tuning_draw(tuning *self, client *loop, aom_array_key key);
void tuning_fill(tuning *self, aom_array_key key, double number);
/* Writes the array to the scratch file "KEY.npy". */
aom_path_text tuning_save(const tuning *self, const client *loop, aom_array_key key);
/* Both of those. */
aom_path_text tuning_draw_file(tuning *self, client *loop, aom_array_key key);
/* Writes it to a float32 stream, which is created if it is absent or has another size. */
void tuning_write(const tuning *self, const client *loop, aom_array_key key, const char *stream);

/* Sends a frame, and tells which of these gave its command; fails if none did. */
size_t tuning_identify(client *loop, const tuning *each, size_t count);
void tuning_exchange(client *loop, const tuning *self);
/* Sends frames until `after` gives their commands, and then makes it `*now`. */
void tuning_await(client *loop, tuning *now, const tuning *after);
/* The same while aomatmul-ctl runs. Once that has ended, with status 0, `after` must be in use. */
#define tuning_change(stage, loop, now, after, ...)                                                \
    tuning_run(stage, loop, now, after,                                                            \
               RIG_ARGV("aomatmul-ctl", "-s", (stage)->daemon.socket.text, __VA_ARGS__))
void tuning_run(scene *stage, client *loop, tuning *now, const tuning *after,
                const char *const *argv);

#endif

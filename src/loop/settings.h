/* Everything that can be said about one loop. A plain value, so that it is copied by assignment.
 * options.c has each field's key, default and range. */
#ifndef AOM_LOOP_SETTINGS_H
#define AOM_LOOP_SETTINGS_H

#include <limits.h>

#include <aomatmul/multiplier.h>

typedef enum aom_array_key {
    AOM_KEY_MATRIX,
    AOM_KEY_REFERENCE,
    AOM_KEY_OFFSET,
    AOM_ARRAY_KEYS,
} aom_array_key;

enum {
    AOM_WAIT_SPIN,
    AOM_WAIT_BLOCK,
};
enum {
    AOM_START_INPUT,
    AOM_START_SYNC,
};

#define AOM_NAME_BYTES 80
#define AOM_MAX_OPTIONS 64

typedef struct aom_integers {
    size_t count;
    int each[AOM_MAX_PARTITIONS];
} aom_integers;

typedef struct aom_words {
    size_t count;
    char each[AOM_MAX_PARTITIONS][16];
} aom_words;

typedef struct aom_array_setting {
    char path[PATH_MAX]; /* "" if there is no file */
} aom_array_setting;

/* "file:line", or "". */
typedef struct aom_origin {
    char text[320];
} aom_origin;

typedef struct aom_loop_settings {
    char name[AOM_NAME_BYTES], input[AOM_NAME_BYTES], output[AOM_NAME_BYTES];
    aom_array_setting array[AOM_ARRAY_KEYS];
    int orientation;
    double alpha;
    bool create_output;
    aom_integers output_shape;
    int output_keywords;
    aom_words devices;
    int engine, precision, split, layout, isa;
    int wait, priority, semaphore;
    aom_integers cores;
    int start;
    bool gate;
    double gate_timeout;

    aom_origin origin;                   /* of the loop as a whole */
    aom_origin origins[AOM_MAX_OPTIONS]; /* of each option that a file gave, in the table's order */
} aom_loop_settings;

static inline size_t aom_settings_partitions(const aom_loop_settings *settings)
{
    return settings->devices.count > 0 ? settings->devices.count : 1;
}

#endif

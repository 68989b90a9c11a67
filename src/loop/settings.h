/* Everything that can be said about one loop. A plain value, so that it is copied by assignment.
 * keys.c has each field's key, default and range. */
#ifndef AOM_LOOP_SETTINGS_H
#define AOM_LOOP_SETTINGS_H

#include <aomatmul/multiplier.h>

#include "config/values.h"
#include "loop/roles.h"

/* The vectors on the way that can be published as streams. */
typedef enum aom_outlet {
    AOM_OUTLET_CALIBRATED,
    AOM_OUTLET_SENSOR,
    AOM_OUTLET_MODES,
    AOM_OUTLET_STATE,
    AOM_OUTLETS,
} aom_outlet;

enum {
    AOM_WAIT_SPIN,
    AOM_WAIT_BLOCK,
};
enum {
    AOM_START_INPUT,
    AOM_START_SYNC,
};

enum {
    AOM_ACTION_HOLD,
    AOM_ACTION_RAMP,
};

#define AOM_MAX_OPTIONS 64
/* Frames. */
#define AOM_MAX_DELAY 16

_Static_assert(AOM_MAX_ENTRIES == AOM_MAX_PARTITIONS, "lists have an entry for each partition");

typedef struct aom_loop_settings {
    char name[AOM_NAME_BYTES], input[AOM_NAME_BYTES], output[AOM_NAME_BYTES];
    aom_array_setting array[AOM_ARRAY_KEYS];
    int orientation[AOM_MATRIX_KEYS];
    double alpha;
    bool normalize, mode_norm;
    double min_flux, delay;
    int start_open; /* -1: as the filter implies */
    double max_gap, ramp_time;
    int trip_rejected, trip_clipped;
    double trip_clipped_time, trip_flux, trip_stroke;
    int on_trip, on_stop;
    char add[AOM_NAME_BYTES], outlet[AOM_OUTLETS][AOM_NAME_BYTES];
    char progress[AOM_NAME_BYTES];
    int slices;
    bool create_output;
    aom_integers output_shape;
    int output_keywords;
    aom_words devices;
    aom_reals weights;
    int engine, precision, split, layout, isa;
    int wait, priority, semaphore;
    aom_integers cores, rank_cores;
    double rank_deadline;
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

static inline bool aom_settings_want_flux(const aom_loop_settings *settings)
{
    return settings->normalize || settings->trip_flux > 0;
}

static inline bool aom_settings_has(const aom_loop_settings *settings, aom_array_key key)
{
    return settings->array[key].form != AOM_FORM_NONE;
}

#endif

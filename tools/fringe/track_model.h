/* What `track` is told of the instrument and of the source, whose visibilities change as the sky
 * turns. */
#ifndef FRINGE_TRACK_MODEL_H
#define FRINGE_TRACK_MODEL_H

#include <aomatmul/track.h>

#include "fringe/port.h"

/* All zeros may be freed. */
typedef struct track_model {
    aom_tracking tracking; /* without a model: track_model_next gives that */
    double frequencies[AOM_TRACK_MAX_CHANNELS];
    size_t samples; /* baselines times channels */
    bool known;     /* the source is a point, or track_model_next has given it */

    const char *stream; /* to follow, or else */
    uint64_t count;     /* of its frame that was last given */

    const char *path;    /* a file of so many times */
    size_t steps, step;  /* and the one that was last given */
    double *dates;       /* their middles, in order */
    double reach;        /* how far beyond them it holds, in days */
    aom_complex *values; /* [step][baseline][channel] */
    bool expired;
} track_model;

extern const kit_option track_model_options[];

/* Whatever the result, end with track_model_free. */
int track_model_load(track_model *model, const kit_arguments *given, aom_error *error);
void track_model_free(track_model *model);
/* True if the source has changed, and `values` now holds it. `port` is the model's stream. */
bool track_model_next(track_model *model, fringe_port *port, aom_complex *values);

/* The part of those that concerns a UVFITS file at model->path. */
int track_table_load(track_model *model, aom_error *error);
bool track_table_next(track_model *model, aom_complex *values);

#endif

#include "fringe/track/tracker.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "fringe/numbers.h"

/* A model that is fainter than this share of its brightest sample is rounding. */
#define FAINTEST 1e-6

static int check_frequencies(const double *frequencies, size_t channels, aom_error *error)
{
    for (size_t c = 0; c < channels; c++) {
        if (!(frequencies[c] >= 1 && frequencies[c] <= 1e20))
            return aom_fail(error, EINVAL, "channel %zu is at %g Hz, not from 1 to 1e20", c + 1,
                            frequencies[c]);
        double way = channels > 1 && frequencies[1] < frequencies[0] ? -1 : 1;
        if (c > 0 && way * (frequencies[c] - frequencies[c - 1]) < 1e-9 * frequencies[c])
            return aom_fail(error, EINVAL,
                            "channel %zu is at %.10g Hz, after %.10g; frequencies must all rise or "
                            "all fall, by a part in 1e9 or more",
                            c + 1, frequencies[c], frequencies[c - 1]);
    }
    return 0;
}

static int check(const aom_tracking *tracking, aom_error *error)
{
    size_t channels = tracking->frequencies ? tracking->channels : 0;
    if (tracking->apertures < 2 || tracking->apertures > AOM_TRACK_MAX_APERTURES)
        return aom_fail(error, EINVAL, "the tracker takes from 2 to %d apertures, not %zu",
                        AOM_TRACK_MAX_APERTURES, tracking->apertures);
    if (channels < 1 || channels > AOM_TRACK_MAX_CHANNELS)
        return aom_fail(error, EINVAL, "the tracker takes from 1 to %d channels, not %zu",
                        AOM_TRACK_MAX_CHANNELS, channels);
    if (!(tracking->noise >= 0 && tracking->noise <= 1e50))
        return aom_fail(error, EINVAL, "the noise is %g, not from 0 to 1e50", tracking->noise);
    if (channels < 3 && tracking->noise == 0)
        return aom_fail(error, EINVAL,
                        "with under 3 channels the tracker cannot tell noise from fringes by "
                        "itself; give the noise");
    return check_frequencies(tracking->frequencies, channels, error);
}

static bool allocate(aom_tracker *self)
{
    size_t baselines = self->info.baselines, channels = self->band.channels;
    self->model = aom_lines_alloc(baselines * channels, sizeof *self->model);
    self->products = aom_lines_alloc(baselines * channels, sizeof *self->products);
    self->gains = aom_lines_alloc(self->apertures * channels, sizeof *self->gains);
    self->matrix = aom_lines_alloc(self->apertures * self->apertures, sizeof *self->matrix);
    self->memories = aom_lines_alloc(baselines, sizeof *self->memories);
    self->envelopes = aom_lines_alloc(baselines, sizeof *self->envelopes);
    self->latest = aom_lines_alloc(baselines, sizeof *self->latest);
    self->evidence = aom_lines_alloc(baselines, sizeof *self->evidence);
    self->sums = aom_lines_alloc(baselines, sizeof *self->sums);
    self->refuted = aom_lines_alloc(baselines, sizeof *self->refuted);
    self->snr = aom_lines_alloc(baselines, sizeof *self->snr);
    return self->model && self->products && self->gains && self->matrix && self->memories &&
           self->envelopes && self->latest && self->evidence && self->sums && self->refuted &&
           self->snr;
}

int aom_tracker_create(const aom_tracking *tracking, aom_tracker **tracker, aom_error *error)
{
    *tracker = NULL;
    int code = check(tracking, error);
    if (code != 0)
        return code;
    aom_tracker *self = aom_lines_alloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->apertures = tracking->apertures;
    self->info.baselines = self->apertures * (self->apertures - 1) / 2;
    code = aom_band_create(&self->band, tracking, error);
    if (code == 0 && !allocate(self))
        code = aom_fail_memory(error);
    if (code != 0) {
        aom_tracker_destroy(self);
        return code;
    }
    self->info.wavelength = AOM_LIGHT_SPEED / self->band.frequency;
    self->info.range = self->band.range * self->info.wavelength;
    aom_tracker_set_model(self, tracking->model);
    *tracker = self;
    return 0;
}

void aom_tracker_destroy(aom_tracker *tracker)
{
    if (!tracker)
        return;
    aom_band_free(&tracker->band);
    free(tracker->model);
    free(tracker->products);
    free(tracker->gains);
    free(tracker->matrix);
    free(tracker->memories);
    free(tracker->envelopes);
    free(tracker->latest);
    free(tracker->evidence);
    free(tracker->sums);
    free(tracker->refuted);
    free(tracker->snr);
    free(tracker);
}

static double size_of(aom_complex value)
{
    double size = fabs(value.re) + fabs(value.im);
    return isnormal(size) ? size : 0;
}

void aom_tracker_set_model(aom_tracker *tracker, const aom_complex *model)
{
    size_t count = tracker->info.baselines * tracker->band.channels;
    double brightest = 0;
    for (size_t i = 0; model && i < count; i++)
        brightest = fmax(brightest, size_of(model[i]));
    for (size_t i = 0; i < count; i++) {
        if (model && size_of(model[i]) > FAINTEST * brightest)
            tracker->model[i] = aom_scaled(model[i], 1 / brightest);
        else
            tracker->model[i] = (aom_complex){model ? 0 : 1, 0};
    }
}

void aom_tracker_reset(aom_tracker *tracker)
{
    tracker->state = (aom_track_state){0};
    memset(tracker->memories, 0, tracker->info.baselines * sizeof *tracker->memories);
}

const aom_tracker_info *aom_tracker_describe(const aom_tracker *tracker)
{
    return &tracker->info;
}

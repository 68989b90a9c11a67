/* The path of one frame through the tracker. */
#include <string.h>

#include "fringe/numbers.h"
#include "fringe/track/phases.h"
#include "fringe/track/tracker.h"

/* In wavelengths. */
#define RESOLVED 0.1     /* a group delay with this deviation tells the fringe */
#define WRONG_FRINGE 0.7 /* over a half, so that a biased group delay does not flip to and fro */
#define LONGEST_STRIDE 0.25
#define SMALL_CHANGE 0.005

enum {
    MOST_PASSES = 4,
    MOST_GATHERED = 1000,
    RECOVERY_FRAMES = 32, /* longer than any loop's delay */
};

/* An aperture may have moved while it had no fringes, so earlier frames cannot vouch for it. Only a
 * search goes on through short losses, or it would seldom end on flickering fringes. */
static void forget_the_unseen(aom_tracker *self, bool regrouped)
{
    aom_track_state *state = &self->state;
    for (size_t pair = 0; pair < self->info.baselines; pair++)
        if (self->memories[pair].grace == 0)
            self->evidence[pair] = (aom_evidence){0};
    if (regrouped && state->certain) {
        state->gathered = 0;
        state->certain = false;
    }
}

static void find_fringes(aom_tracker *self, const aom_complex *visibilities)
{
    aom_track_state *state = &self->state;
    size_t pair = 0, count = self->apertures, channels = self->band.channels;
    for (size_t a = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++, pair++)
            self->envelopes[pair] = aom_envelope_find(
                &self->band, visibilities + pair * channels, self->model + pair * channels,
                state->pistons[a] - state->pistons[b], &self->memories[pair],
                self->products + pair * channels);
    aom_network_prune(count, self->envelopes, 2 * self->band.lobe, self->refuted);
    unsigned before[AOM_TRACK_MAX_APERTURES];
    memcpy(before, state->network.group, sizeof before);
    aom_network_connect(&state->network, count, self->envelopes);
    forget_the_unseen(self, memcmp(before, state->network.group, sizeof before) != 0);
}

static void move(aom_tracker *self, double *steps)
{
    aom_network_centre(&self->state.network, steps);
    for (size_t a = 0; a < self->apertures; a++)
        self->state.pistons[a] += steps[a];
}

/* Each baseline's products over the band, with the present pistons taken out. */
static void sum_channels(aom_tracker *self)
{
    size_t pair = 0, count = self->apertures, channels = self->band.channels;
    for (size_t a = 0; a < count; a++)
        for (size_t c = 0; c < channels; c++)
            self->gains[a * channels + c] =
                aom_polar(1, (2 * M_PI + self->band.turn[c]) * self->state.pistons[a]);
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++, pair++) {
            const aom_complex *products = self->products + pair * channels;
            const aom_complex *first = self->gains + a * channels;
            const aom_complex *second = self->gains + b * channels;
            aom_complex sum = {0};
            for (size_t c = 0; self->envelopes[pair].amplitude > 0 && c < channels; c++)
                sum =
                    aom_plus(sum, aom_times_conjugate(aom_times(products[c], second[c]), first[c]));
            self->sums[pair] = sum;
        }
    }
}

/* Onto the nearest fringe. A baseline whose light is not centred in the band has another wavelength
 * than the one that turns its phase into a piston, so a large change is refined. */
static void follow_phases(aom_tracker *self)
{
    double change = INFINITY;
    for (int pass = 0; pass < MOST_PASSES && change > SMALL_CHANGE; pass++) {
        aom_phases phases;
        sum_channels(self);
        aom_phases_solve(&self->state.network, self->sums, &phases);
        move(self, phases.turns);
        self->result.iterations += phases.iterations;
        self->result.converged = phases.converged;
        self->result.misfit = phases.misfit;
        change = 0;
        for (size_t a = 0; a < self->apertures; a++)
            change = fmax(change, fabs(phases.turns[a]));
    }
}

/* Adds this frame's group delays, less the present pistons, and solves. The pistons follow the
 * phases, so that difference stands still while the atmosphere and the delay lines move. */
static void weigh(aom_tracker *self, aom_evidence *evidence, bool afresh, aom_offsets *offsets)
{
    const double *pistons = self->state.pistons;
    size_t pair = 0;
    if (afresh)
        memset(evidence, 0, self->info.baselines * sizeof *evidence);
    for (size_t a = 0; a < self->apertures; a++) {
        for (size_t b = a + 1; b < self->apertures; b++, pair++) {
            const aom_envelope *found = &self->envelopes[pair];
            evidence[pair].sum += found->weight * (found->delay - (pistons[a] - pistons[b]));
            evidence[pair].weight += found->weight;
        }
    }
    aom_network_solve(&self->state.network, evidence, self->matrix, offsets);
}

/* Phases mean nothing outside the envelope's main lobe. True if the pistons had to move. */
static bool enter_envelope(aom_tracker *self)
{
    aom_track_state *state = &self->state;
    aom_offsets offsets;
    weigh(self, self->latest, true, &offsets);
    self->result.proved = offsets.deviation < RESOLVED;
    if (offsets.significant < fmax(self->band.lobe, WRONG_FRINGE))
        return false;
    move(self, offsets.value);
    state->gathered = 0;
    state->alarmed = true;
    state->certain = false;
    return true;
}

static bool change_fringe(aom_tracker *self, aom_offsets *offsets)
{
    bool any = false;
    for (size_t a = 0; a < self->apertures; a++) {
        offsets->value[a] = round(offsets->value[a]);
        any = any || offsets->value[a] != 0;
    }
    move(self, offsets->value);
    follow_phases(self);
    return any;
}

/* Gathers frames until they tell the fringe. True if that is another. */
static bool choose_fringe(aom_tracker *self)
{
    aom_track_state *state = &self->state;
    aom_offsets offsets;
    if (self->result.proved)
        state->gathered = 0;
    weigh(self, self->evidence, state->gathered++ == 0, &offsets);
    bool wrong = offsets.significant > WRONG_FRINGE, resolved = offsets.deviation < RESOLVED;
    /* Frames from both sides of a jump would give a fringe in between. */
    if (wrong && !state->alarmed && !self->result.proved) {
        state->gathered = 0;
        state->alarmed = true;
        state->certain = false;
        return false;
    }
    if (!resolved && state->gathered < MOST_GATHERED)
        return false;
    state->gathered = 0;
    state->alarmed = false;
    state->certain = resolved;
    return wrong && change_fringe(self, &offsets);
}

static double median_of(const aom_network *network, const double *values, unsigned group)
{
    double sorted[AOM_TRACK_MAX_APERTURES] = {0};
    size_t count = 0;
    for (size_t a = 0; a < network->apertures; a++) {
        if (network->group[a] != group)
            continue;
        size_t place = count++;
        for (; place > 0 && sorted[place - 1] > values[a]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = values[a];
    }
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* A delay line that moves half a wavelength in a frame leaves the phases behind. Unless each frame
 * tells its own fringe, the tracker would then ask for the same correction again. */
static void shorten(const aom_network *network, double *pistons)
{
    for (unsigned group = 1; group <= network->group_count; group++) {
        double median = median_of(network, pistons, group);
        for (size_t a = 0; a < network->apertures; a++)
            if (network->group[a] == group)
                pistons[a] = fmax(fmin(pistons[a] - median, LONGEST_STRIDE), -LONGEST_STRIDE);
    }
    aom_network_centre(network, pistons);
}

/* The loop's answer to a large piston changes the fringe again, and that is no new jump. */
static bool count_jump(aom_tracker *self, bool changed)
{
    aom_track_state *state = &self->state;
    bool jumped = changed && state->settled;
    state->recovery -= state->recovery > 0;
    for (size_t a = 0; changed && a < self->apertures; a++)
        if (state->recovery > 0 || fabs(self->estimates[a]) > LONGEST_STRIDE)
            state->recovery = RECOVERY_FRAMES;
    state->settled = (state->settled && !changed) || (state->certain && state->recovery == 0);
    return jumped;
}

static void report(aom_tracker *self, bool changed)
{
    const aom_network *network = &self->state.network;
    aom_track_result *result = &self->result;
    memcpy(self->estimates, self->state.pistons, sizeof self->estimates);
    aom_network_centre(network, self->estimates);
    memcpy(self->pistons, self->estimates, sizeof self->pistons);
    if (!result->proved)
        shorten(network, self->pistons);
    result->jumped = count_jump(self, changed);
    result->certain = self->state.certain;
    result->group_count = network->group_count;
    for (size_t a = 0; a < self->apertures; a++) {
        self->pistons[a] *= self->info.wavelength;
        self->estimates[a] *= self->info.wavelength;
        result->lost += network->group[a] == 0;
    }
    for (size_t pair = 0; pair < self->info.baselines; pair++)
        self->snr[pair] = self->envelopes[pair].snr;
}

const aom_track_result *aom_track(aom_tracker *tracker, const aom_complex *visibilities)
{
    tracker->result = (aom_track_result){.pistons = tracker->pistons,
                                         .estimates = tracker->estimates,
                                         .groups = tracker->state.network.group,
                                         .snr = tracker->snr};
    find_fringes(tracker, visibilities);
    bool sloped = tracker->band.channels > 1 && tracker->state.network.group_count > 0;
    bool entered = sloped && enter_envelope(tracker);
    follow_phases(tracker);
    bool chosen = sloped && choose_fringe(tracker);
    report(tracker, entered || chosen);
    return &tracker->result;
}

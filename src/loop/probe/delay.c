/* measure-delay: step the mirror back and forth, and see which frames show it.
 *
 * If r[j] is the part of a step that the j-th frame after it shows, the delay is 1 + sum(1 - r[j]),
 * which for a pure or an interpolated delay is the number that POLC wants. */
#include <math.h>
#include <stdlib.h>

#include "loop/probe/session.h"

#define RING_BYTES ((size_t)64 << 20)
/* Between two halves of the data, below which the sensor shows mostly noise. */
#define LEAST_CORRELATION 0.5
/* Among few pixels, noise can pass that. So the halves' product must also be this many times what
 * noise alone would give. */
#define LEAST_SIGNIFICANCE 16
/* Repeats allowed for each that was asked for, while some frame after a step was always missed. */
#define MOST_TRIES 4

/* Repeats go to two halves in turn. Their noise is independent, so their product has no bias. */
typedef struct steps {
    aom_session session;
    aom_delay *delay;
    float *command[2]; /* pulled and pushed */
    double *sums;      /* [half][push][frame][pixel] */
    uint64_t counts[2][2][AOM_MAX_DELAY_FRAMES];
    double *settled[2]; /* push less pull, in each half */
} steps;

static double *sum_at(const steps *self, int half, int push, size_t frame)
{
    return self->sums +
           ((size_t)(2 * half + push) * self->delay->frames + frame) * self->session.inputs;
}

/* Signs without a pattern, so that no sensor is blind to it as it would be to piston or waffle. */
static void choose_commands(steps *self)
{
    const aom_session *session = &self->session;
    for (size_t i = 0; i < session->outputs; i++)
        self->delay->amplitude =
            fmin(self->delay->amplitude,
                 0.49 * aom_recipe_value(session->recipe, AOM_KEY_STEP, i, INFINITY));
    uint64_t random = 1;
    for (size_t i = 0; i < session->outputs; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        double poke = random >> 63 ? self->delay->amplitude : -self->delay->amplitude;
        self->command[0][i] = (float)(session->base[i] - poke);
        self->command[1][i] = (float)(session->base[i] + poke);
    }
}

/* A half of -1 only brings the mirror to where the first step begins. */
static int step(steps *self, int half, int push, aom_error *error)
{
    aom_session *session = &self->session;
    uint64_t poked = 0, frames = self->delay->frames;
    int code = aom_session_poke(session, self->command[push], &poked, error);
    for (uint64_t after = 0; code == 0 && after < frames;) {
        const aom_slot *slot = NULL;
        code = aom_session_next(session, &slot, error);
        if (code != 0)
            break;
        after = slot->beat - poked;
        if (!aom_session_sense(session, slot, true))
            continue;
        aom_session_advance(session);
        if (half < 0 || after > frames)
            continue;
        double *sum = sum_at(self, half, push, after - 1);
        for (size_t i = 0; i < session->inputs; i++)
            sum[i] += session->pixels[i];
        self->counts[half][push][after - 1]++;
    }
    return code;
}

static bool is_complete(const steps *self)
{
    for (int part = 0; part < 4; part++)
        for (size_t frame = 0; frame < self->delay->frames; frame++)
            if (self->counts[part / 2][part % 2][frame] == 0)
                return false;
    return true;
}

static int collect(steps *self, aom_error *error)
{
    aom_session *session = &self->session;
    uint64_t repeats = session->total = self->delay->repeats;
    int code = step(self, -1, 0, error);
    for (uint64_t i = 0; code == 0 && (i < repeats || !is_complete(self)); i++) {
        if (i == MOST_TRIES * repeats)
            return aom_fail(error, EIO, "too many frames are missed or rejected to time a step");
        code = step(self, (int)(i % 2), 1, error);
        if (code == 0)
            code = step(self, (int)(i % 2), 0, error);
        session->done += session->done < repeats;
    }
    return code != 0 ? code : aom_session_verify(session, error);
}

static double difference(const steps *self, int half, size_t frame, size_t pixel)
{
    return sum_at(self, half, 1, frame)[pixel] / (double)self->counts[half][1][frame] -
           sum_at(self, half, 0, frame)[pixel] / (double)self->counts[half][0][frame];
}

/* The standard deviation of the product of the halves' means over `tail` frames, without a signal.
 */
static double product_of_noise(const steps *self, size_t tail)
{
    size_t inputs = self->session.inputs, frames = self->delay->frames;
    double variance = 0;
    for (size_t frame = 0; frame < frames; frame++)
        for (size_t i = 0; i < inputs; i++) {
            double apart = difference(self, 0, frame, i) - difference(self, 1, frame, i);
            variance += apart * apart / (2 * (double)frames);
        }
    return variance / ((double)tail * sqrt((double)inputs));
}

static int analyse(steps *self, aom_error *error)
{
    aom_delay *delay = self->delay;
    size_t inputs = self->session.inputs, frames = delay->frames, tail = frames / 4;
    double cross = 0, square[2] = {0, 0};
    for (size_t i = 0; i < inputs; i++) {
        for (int half = 0; half < 2; half++) {
            for (size_t frame = frames - tail; frame < frames; frame++)
                self->settled[half][i] += difference(self, half, frame, i) / (double)tail;
            square[half] += self->settled[half][i] * self->settled[half][i];
        }
        cross += self->settled[0][i] * self->settled[1][i];
    }
    if (!(cross > LEAST_CORRELATION * sqrt(square[0] * square[1]) &&
          cross > LEAST_SIGNIFICANCE * product_of_noise(self, tail)))
        return aom_fail(error, ENODATA,
                        "the sensor does not show the mirror's steps above its "
                        "noise; check the light, or raise the amplitude or the repeats");

    /* Push less pull goes from -1 to +1 of its settled value. */
    delay->delay = 1;
    for (size_t frame = 0; frame < frames; frame++) {
        double along = 0;
        for (size_t i = 0; i < inputs; i++)
            along += difference(self, 0, frame, i) * self->settled[1][i] +
                     difference(self, 1, frame, i) * self->settled[0][i];
        delay->step_response[frame] = (along / (2 * cross) + 1) / 2;
        delay->delay += 1 - delay->step_response[frame];
    }
    if (delay->delay > (double)(frames - tail) || delay->delay < 0.5)
        return aom_fail(error, ERANGE, "the sensor had not settled within %zu frames; ask for more",
                        frames - tail);
    return 0;
}

int aom_measure_delay(aom_loop *loop, const aom_onlooker *onlooker, aom_delay *delay,
                      aom_error *error)
{
    steps self = {.delay = delay};
    aom_session *session = &self.session;
    int code = aom_session_open(session, loop, onlooker, RING_BYTES, 4096, error);
    if (code != 0)
        return aom_session_close(session, code, error);
    float *commands = calloc(2 * session->outputs, sizeof *commands);
    self.sums = calloc((4 * delay->frames + 2) * session->inputs, sizeof *self.sums);
    code = commands && self.sums ? aom_session_take_mirror(session, error) : aom_fail_memory(error);
    if (code == 0) {
        self.command[0] = commands;
        self.command[1] = commands + session->outputs;
        self.settled[0] = sum_at(&self, 2, 0, 0);
        self.settled[1] = self.settled[0] + session->inputs;
        choose_commands(&self);
        code = collect(&self, error);
    }
    if (code == 0)
        code = analyse(&self, error);
    free(commands);
    free(self.sums);
    return aom_session_close(session, code, error);
}

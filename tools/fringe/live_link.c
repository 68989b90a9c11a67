#include "fringe/live_link.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "kit/stop.h"

/* A reader never answers the frame that it finds on attaching, so a frame is sent again. */
#define REPEAT (500 * AOM_MS)
#define READ_TIME (2 * AOM_MS)

enum {
    SILENT_REPEATS = 4
};

int live_link_read(live_link *link, const aom_observation *observation, double period,
                   const kit_arguments *given, aom_error *error)
{
    size_t count = observation->antenna_count;
    aom_shape samples = fringe_visibility_shape(count * (count - 1) / 2, observation->channels);
    const char *directory = NULL;
    int code = fringe_port_directory(given, &directory, error);
    *link = (live_link){
        .ports = {[LIVE_FRINGES] = {"visibilities", directory, kit_option_text(given, "live"),
                                    FRINGE_WRITE, .shape = samples},
                  [LIVE_SOURCE] = {"source", directory, kit_option_text(given, "source"),
                                   FRINGE_WRITE, .shape = samples},
                  [LIVE_COMMANDS] = {"commands", directory, kit_option_text(given, "commands"),
                                     FRINGE_READ, .shape = fringe_vector_shape(count)},
                  [LIVE_ANSWERS] = {"answers", directory, kit_option_text(given, "lock-step"),
                                    FRINGE_AWAIT}},
        .apertures = count,
        .delay = 1,
        .period = llround(period * AOM_SECOND)};
    if (code == 0)
        code = kit_option_count(given, "delay", 1, LIVE_LONGEST_DELAY, &link->delay, error);
    if (code == 0)
        code = fringe_ports_check(link->ports, LIVE_ANSWERS, error);
    /* The commands may be the answers too. */
    fringe_port others[] = {link->ports[LIVE_FRINGES], link->ports[LIVE_SOURCE],
                            link->ports[LIVE_ANSWERS]};
    return code != 0 ? code : fringe_ports_check(others, sizeof others / sizeof *others, error);
}

void live_link_close(live_link *link)
{
    for (size_t i = 0; i < LIVE_PORTS; i++)
        fringe_port_close(&link->ports[i]);
}

static void forget_answers(live_link *self)
{
    const aom_stream *answers = self->ports[LIVE_ANSWERS].stream;
    self->answers = answers ? aom_stream_count(answers) : 0;
}

static void tend(live_link *self)
{
    int64_t now = aom_now();
    if (now - self->tended < FRINGE_TENDING)
        return;
    self->tended = now;
    for (size_t i = 0; i < LIVE_PORTS; i++)
        if (fringe_port_tend(&self->ports[i]) && i == LIVE_ANSWERS)
            forget_answers(self);
}

static bool is_ready(const live_link *self)
{
    const fringe_port *answers = &self->ports[LIVE_ANSWERS];
    return self->ports[LIVE_FRINGES].stream && (answers->stream || !answers->name);
}

static int pause_until(live_link *self, int64_t due)
{
    for (;;) {
        tend(self);
        if (kit_stop_asked())
            return ECANCELED;
        int64_t left = is_ready(self) ? due - aom_now() : FRINGE_TENDING;
        if (left <= 0)
            return 0;
        aom_sleep(aom_earlier(left, FRINGE_TENDING));
    }
}

/* Frames that are a whole period late do not come in a burst; the schedule slips instead. */
static int keep_pace(live_link *self)
{
    if (self->ports[LIVE_ANSWERS].name)
        return pause_until(self, 0);
    int code = pause_until(self, self->due);
    int64_t now = aom_now();
    bool late = now - self->due >= self->period;
    self->late += late && self->due != 0;
    self->due = (late ? now : self->due) + self->period;
    return code;
}

static bool read_commands(const fringe_port *port, double *values)
{
    aom_frame frame;
    for (int64_t deadline = aom_now() + READ_TIME; port->stream; aom_relax()) {
        if (aom_stream_peek(port->stream, &frame) && fringe_port_take(port, &frame, values))
            return true;
        if (port->stalled || aom_now() >= deadline)
            break;
    }
    return false;
}

/* Without a sound command, the delay lines stay where they are. */
static void take_commands(live_link *self)
{
    const fringe_port *port = &self->ports[LIVE_COMMANDS];
    double values[AOM_TRACK_MAX_APERTURES];
    memmove(self->commands[1], self->commands[0], (self->delay - 1) * sizeof *self->commands);
    if (!read_commands(port, values))
        return;
    bool finite = true;
    for (size_t a = 0; a < self->apertures; a++)
        finite = finite && isfinite((float)values[a]);
    if (!finite && !self->refusing)
        aom_log(AOM_LOG_WARNING, "a command in stream \"%s\" is not finite; the delay lines hold",
                port->name);
    self->refusing = !finite;
    self->refused += !finite;
    for (size_t a = 0; finite && a < self->apertures; a++)
        self->commands[0][a] = values[a] * FRINGE_MICROMETRE;
}

int live_link_begin(live_link *link, const double **lines)
{
    int code = keep_pace(link);
    if (code == 0)
        take_commands(link);
    *lines = link->commands[link->delay - 1];
    return code;
}

/* 0, ECANCELED, or ETIMEDOUT when it is time to repeat the frame. */
static int await_answer(live_link *self)
{
    const fringe_port *port = &self->ports[LIVE_ANSWERS];
    aom_frame frame;
    for (int64_t deadline = aom_now() + REPEAT;;) {
        if (aom_stream_wait(port->stream, port->semaphore, self->answers, 0, FRINGE_TENDING,
                            &frame) == 0)
            return 0;
        int code = pause_until(self, 0);
        if (code != 0)
            return code;
        if (aom_now() >= deadline)
            return aom_stream_count(port->stream) == self->answers ? ETIMEDOUT : 0;
    }
}

int live_link_send(live_link *link, const float *fringes)
{
    const char *answers = link->ports[LIVE_ANSWERS].name;
    forget_answers(link);
    for (int tries = 1;; tries++) {
        aom_stream_write(link->ports[LIVE_FRINGES].stream, fringes, NULL, NULL);
        int code = answers ? await_answer(link) : 0;
        if (code != ETIMEDOUT)
            return code;
        link->repeated += tries == 1;
        if (tries == SILENT_REPEATS)
            aom_log(AOM_LOG_WARNING,
                    "nothing answers in stream \"%s\"; the frame is being repeated", answers);
    }
}

void live_link_show(live_link *link, const aom_complex *source)
{
    const fringe_port *port = &link->ports[LIVE_SOURCE];
    float *parts = port->stream ? aom_stream_begin_write(port->stream) : NULL;
    if (!parts)
        return;
    for (size_t i = 0, count = aom_shape_count(&port->shape) / 2; i < count; i++) {
        parts[2 * i] = (float)source[i].re;
        parts[2 * i + 1] = (float)source[i].im;
    }
    aom_stream_end_write(port->stream, NULL);
}

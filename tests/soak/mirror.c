/* What must hold the mirror, or open the loop. */
#include <math.h>

#include "soak/events.h"
#include "support/caller.h"

static void send_bad_frame(soak *self, track *on)
{
    static const double poisons[] = {NAN, INFINITY, -INFINITY};
    double *frame = on->loop->frame;
    client_draw(on->loop, frame, PIXELS);
    uint32_t which = soak_draw(self, COUNT(poisons) + 1);
    if (which < COUNT(poisons))
        frame[soak_draw(self, PIXELS)] = poisons[which];
    else /* Each pixel is finite, and the first mode overflows. */
        for (size_t i = 0; i < PIXELS; i++)
            frame[i] = copysign(3e38, on->now.matrix[i]);
    client_send(on->loop);
    track_follow_rejected(on,
                          which < COUNT(poisons) ? AOM_INPUT_NOT_FINITE : AOM_RESULT_NOT_FINITE);
}

void send_bad_frames(soak *self, track *on)
{
    for (uint32_t left = 1 + soak_draw(self, TRIP_REJECTED - 1); left > 0; left--)
        send_bad_frame(self, on);
}

void trip_on_rejections(soak *self, track *on)
{
    for (int i = 1; i < TRIP_REJECTED; i++)
        send_bad_frame(self, on);
    if (on->kind.ramps)
        track_begin_ramp(on);
    send_bad_frame(self, on);
    soak_reclose(self, on, "`trip.rejected`");
}

void trip_on_stroke(soak *self, track *on)
{
    client_draw(on->loop, on->loop->frame, PIXELS);
    on->loop->frame[soak_draw(self, PIXELS)] = 1e9;
    if (on->kind.ramps)
        track_begin_ramp(on);
    client_send(on->loop);
    track_follow_rejected(on, AOM_TRIPPED);
    soak_reclose(self, on, "`trip.stroke`");
}

void write_as_another(soak *self, track *on)
{
    model *truth = &on->twin->model;
    client_draw(on->loop, truth->mirror, truth->actuators);
    twin_write_mirror(on->twin);
    on->writes++;
    truth->closed = false;
    soak_flow(self, 1);
    soak_reclose(self, on, "another process");
}

void zero_mirror(soak *self, track *on)
{
    on->paused = true;
    say(self->line, soak_request(on, "open-loop", "").text);
    soak_flow_until_reply(self, NULL);
    on->twin->model.closed = on->paused = false;
    track_begin_ramp(on);
    say(self->line, soak_request(on, "zero", "").text);
    soak_flow_until_reply(self, NULL);
    soak_reclose(self, on, "`zero`");
}

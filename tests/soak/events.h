/* What happens during a soak. Each event finds every loop closed and running, and leaves it so. */
#ifndef TESTS_SOAK_EVENTS_H
#define TESTS_SOAK_EVENTS_H

#include "soak/soak.h"

typedef void event(soak *self, track *on);

/* swaps.c */
event swap_matrix, swap_reference, swap_gain, roll_back, reload, swap_and_vanish, kill_daemon;
event follow_stream, spoil_followed_stream;

/* streams.c */
event harm_input, harm_output, restart_counter, leave_flag_up, fall_behind;

/* mirror.c */
event send_bad_frames, trip_on_rejections, trip_on_stroke, write_as_another, zero_mirror;

/* clients.c */
event ask_the_impossible, misbehave, record, abandon_recording;

#endif

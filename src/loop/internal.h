/* What a loop's own files share. The frame's thread knows nothing of this, and takes no lock. */
#ifndef AOM_LOOP_INTERNAL_H
#define AOM_LOOP_INTERNAL_H

#include "loop/health.h"
#include "loop/loop.h"
#include "loop/path/path.h"

struct aom_loop {
    aom_site *site;
    aom_loop_settings settings; /* as at the start; only those that are not live are used */
    aom_placement placement;
    aom_multipliers multipliers;
    void (*note_open)(void *context, const char *reason);
    void *context;
    aom_reason earlier;

    /* Shared with the frame's thread. */
    aom_course course;
    aom_audience audience;
    aom_tally tally;
    aom_pulses pulses;
    const aom_parameters *_Atomic gated;

    /* Held through a whole change, which may take seconds. Taken before `tending`. */
    pthread_mutex_t changing;
    aom_recipe *previous;
    aom_parameters *lingering; /* replaced while a frame was at the gate with it */
    aom_sides tried;           /* the last that the recipe could not be resolved for */
    aom_error tried_result;    /* and why; its code is 0 if there is nothing to remember */
    int64_t tried_at;

    /* Over the fields below. The recipe and the set change only under both locks. */
    pthread_mutex_t tending;
    aom_recipe *recipe;
    aom_parameters *set; /* NULL until the recipe is resolved */
    uint64_t changes;
    aom_sides sides; /* as the streams were when last seen */
    aom_ports ports; /* open only while there is a path */
    aom_path *path;
    aom_stream *sync;
    aom_error reason; /* why there is no path */
    aom_health health;
    bool fault;
    int noted; /* the cause that was last logged and passed on, or -1 */
    bool noted_limit;
    aom_rate rate;
    json_t *follow_errors; /* by key */
    struct {
        uint64_t created;  /* the inode, if this loop made the stream */
        aom_error trouble; /* why it is not published; the code is 0 if it is */
    } outlet[AOM_OUTLETS];

    pthread_t keeper, follower;
    bool kept, followed;
    /* The keeper's own. */
    bool has_run;
    uint64_t rejections_logged;
    int64_t next_rejection_log;
};

static inline bool aom_loop_is_stopping(const aom_loop *loop)
{
    return aom_beacon_get(&loop->site->stop) != 0;
}

/* Gives a loop that has no set its first, for `sides`. The caller holds `changing` alone, or is
 * the only thread. EAGAIN: not until more of the streams is known. */
int aom_loop_resolve(aom_loop *loop, aom_error *error);
/* Frees the lingering set if its frame has ended. Needs `changing`. */
void aom_loop_sweep(aom_loop *loop);
/* The follower's thread; its argument is the loop. */
void *aom_loop_follow(void *argument);

/* All of these need `tending`. */

/* What a change must fit: each stream or, while that is absent, the matrices. */
aom_sides aom_loop_expects(const aom_loop *loop);
aom_path_wiring aom_loop_wiring(aom_loop *loop);
/* aom_path_send, with ESRCH also if there is no path. */
int aom_loop_send(aom_loop *loop, aom_errand *errand);
/* aom_cause_text, with the particulars. */
aom_reason aom_loop_reason(const aom_loop *loop, aom_cause cause);
/* Logs and passes on an opening or a closing that has not been yet. */
void aom_loop_note_course(aom_loop *loop);
/* What `on_stop` asks, for a loop that was waiting when the daemon was stopped. */
void aom_loop_stop_without_path(aom_loop *loop);
/* Opens, creates or closes the streams of `publish`, to suit the path and the set. */
void aom_loop_tend_outlets(aom_loop *loop);

/* Waits, without the lock, for the ramp of that ticket. False if it was cut short. */
bool aom_loop_await_ramp(aom_loop *loop, uint64_t ticket);

#endif

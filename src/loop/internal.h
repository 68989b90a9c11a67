/* What a loop's own files share. The frame's thread knows nothing of this, and takes no lock. */
#ifndef AOM_LOOP_INTERNAL_H
#define AOM_LOOP_INTERNAL_H

#include "loop/loop.h"
#include "loop/path.h"

struct aom_loop {
    aom_handover handover; /* has no set until the recipe is resolved */
    aom_site *site;
    aom_loop_settings settings; /* as configured */
    aom_placement placement;
    aom_multiplier *multiplier;
    aom_tally tally;

    /* Held through a whole change, which may take seconds. Taken before `tending`. */
    pthread_mutex_t changing;
    aom_sides tried;        /* the last that the recipe could not be resolved for */
    aom_error tried_result; /* and why; its code is 0 if there is nothing to remember */
    int64_t tried_at;

    /* Over the fields below. The recipe and the current set change only under both locks. */
    pthread_mutex_t tending;
    aom_recipe *recipe;
    aom_sides sides; /* as the streams were when last seen */
    aom_ports ports; /* open only while there is a path */
    aom_path *path;
    aom_stream *sync;
    aom_error reason; /* why there is no path */
    bool fault;

    /* The keeper's own. */
    pthread_t keeper;
    bool kept, has_run;
    uint64_t rejections_logged;
    int64_t next_rejection_log;
};

/* Gives a loop that has no set its first, for `sides`. The caller holds `changing` alone, or is
 * the only thread. EAGAIN: not until more of the streams is known. */
int aom_loop_resolve(aom_loop *loop, aom_error *error);
/* What a change must fit: each stream or, while that is absent, the matrix. Needs `tending`. */
aom_sides aom_loop_expects(const aom_loop *loop);

#endif

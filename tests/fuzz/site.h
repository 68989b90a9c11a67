/* A daemon in this process, with one loop "ho" of 4 outputs and 6 inputs. Its threads are never
 * started, so that what it does depends on the input alone. */
#ifndef TESTS_FUZZ_SITE_H
#define TESTS_FUZZ_SITE_H

#include "daemon/daemon.h"
#include "fuzz/harness.h"

/* For a list of words: what can be followed there, and what cannot. */
#define SITE_WORDS                                                                                 \
    "ho", "filter", "clip", "polc", "trip", "stream:in", "stream:out", "stream:absent",            \
        "stream:../in", "cm.npy"

/* Its configuration, matrix and streams. */
void site_furnish(void);
aom_path_text site_state_file(const char *name);
/* With whatever state is stored. NULL if it refuses to start, once the refusal is checked. */
aom_daemon *site_start(void);
void site_stop(aom_daemon *daemon);

/* Each array that the request labels gets a memfd, filled by repeating `filling`. Gives the loop's
 * status or another result, or NULL once the refusal is checked. */
json_t *site_ask(aom_daemon *daemon, json_t *body, fuzz_bytes filling);
/* What a refused change must leave, and a restart must bring back. */
json_t *site_parameters(aom_daemon *daemon);
void require_same_json(const json_t *one, const json_t *other);

#endif

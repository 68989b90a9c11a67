/* What the daemon must do with every engine. Each check is a scene_test_with a `backend`. */
#ifndef TESTS_SUPPORT_DAEMON_CHECKS_H
#define TESTS_SUPPORT_DAEMON_CHECKS_H

#include "support/scene.h"

typedef struct backend {
    const char *engine, *device;
} backend;

/* Skips the test if this host cannot run the scene's backend, on its ranks if it has any. */
void backend_require(const scene *self);
/* Partitions go round the ranks, beginning with rank 1. */
aom_path_text backend_device(const scene *self, int partition);

/* A scene whose daemon runs under mpirun. */
typedef struct ranked {
    backend backend;
    rig_ranks ranks;
} ranked;

int ranked_setup(void **state);
#define ranked_test(test, value)                                                                   \
    ((struct CMUnitTest){#test ": " #value, test, ranked_setup, scene_teardown, (void *)&(value)})

/* Each is one daemon, with a loop for one, two and three partitions and both splits. */
void specula_matches_float64(void **state);
void kalao_matches_float64(void **state);
void ao3k_matches_float64(void **state);
void magaox_matches_float64(void **state);

#define REAL_DATA_CHECKS(backend)                                                                  \
    scene_test_with(specula_matches_float64, backend),                                             \
        scene_test_with(kalao_matches_float64, backend),                                           \
        scene_test_with(ao3k_matches_float64, backend),                                            \
        scene_test_with(magaox_matches_float64, backend)

/* A ranked_test. */
void commands_have_the_bits_of_one_host(void **state);

void matrices_are_loaded_under_frames(void **state);
void a_thousand_swaps_mix_nothing(void **state);
void sigterm_stops_it_under_frames(void **state);

#endif

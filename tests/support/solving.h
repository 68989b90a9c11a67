/* `aomatmul-fringe solve` on what `simulate` makes, in a scratch folder that is the current one. */
#ifndef TESTS_SUPPORT_SOLVING_H
#define TESTS_SUPPORT_SOLVING_H

#include <aomatmul/uvfits.h>

#include "support/background.h"
#include "support/calibrating.h"

enum {
    SOLVING_ANTENNAS = 10,
    SOLVING_PAIRS = 45,
    SOLVING_TIMES = 6,
    SOLVING_CHANNELS = 8
};

/* The folder has layout.txt, with T1 to T10, and the skies a.fits, b.fits and c.fits. Only the last
 * is polarised. */
int solving_enter(void **state);
#define solving_test(test) cmocka_unit_test_setup_teardown(test, solving_enter, scene_leave)

/* The words are skies and options, and end with NULL. An option replaces the usual one. */
void solving_simulate(const char *output, const char *const *words);
#define simulate(output, ...) solving_simulate(output, RIG_ARGV(__VA_ARGS__))
#define solve(status, ...)                                                                         \
    run_expecting(status, RIG_ARGV("aomatmul-fringe", "solve", "-q", __VA_ARGS__))

/* Random gains for the usual observation, each for so many times and channels. */
void solving_draw_gains(const char *path, const size_t *intervals, size_t directions,
                        size_t block_channels);
/* The largest relative error of a solved gain, with the phase of the truth's reference taken out:
 * of its X, in the directions that have a bit in `tied`. Gains that are dead are passed over; the
 * rest must be solved. */
double solving_error(const char *found, const char *truth, size_t reference, unsigned tied);

/* For aom_visibilities_free. */
aom_visibilities solving_read(const char *path);
/* Writes other rows of the observation in `like`. */
void solving_write(const char *path, const char *like, const aom_visibilities *rows);
/* The largest difference of samples that are not flagged in the first; `other` may be NULL for
 * zeros. So many must be flagged. */
double solving_difference(const char *one, const char *other, size_t flagged);

#endif

/* A loop that is being recorded, and what its camera sent and its output showed meanwhile. */
#ifndef TESTS_SUPPORT_TAKE_H
#define TESTS_SUPPORT_TAKE_H

#include "support/background.h"
#include "support/fits_check.h"

#define TAKE_OUTPUTS 6

typedef struct take {
    scene *scene;
    client *loop;
    aom_path_text file; /* take.fits */
    double began;       /* in Unix time */
    int64_t deadline;
    float (*commands)[TAKE_OUTPUTS]; /* by cnt0 */
} take;

/* Starts the scene with one loop, "ho", whose output has shape (2, 3). */
take take_start(scene *self, aom_type type, aom_shape sensor, const char *keys);
void take_free(take *it);
/* Publishes a frame whose pixels follow from its cnt0. */
void take_send(take *it);
/* Waits for its command, and notes that. */
void take_await(take *it);
/* Both of those. */
void take_exchange(take *it);
/* Sends frames until the recorder's file has a row; or until the recorder has ended. */
void take_feed_until_begun(take *it);
void take_feed_until_ended(take *it);
/* Checks each row against the frame that it names, and that LOST and MISSED, and the header's sums
 * of them, account for every other frame. Returns the file, for written_close. */
fitsfile *take_check(const take *it, const char *path);

#endif

/* The files that a command writes. None takes its name until all are whole. */
#ifndef OFFLINE_OUTPUT_H
#define OFFLINE_OUTPUT_H

#include <aomatmul/array.h>

#include "array/draft_cards.h"
#include "offline/run.h"

/* Refuses a path that is that input's, which may name an HDU. */
int offline_output_spare(const char *path, const char *input, aom_error *error);
/* Refuses a path that another option or word of the command line names too. */
int offline_output_check(const offline_run *run, const char *path, aom_error *error);
/* Before the work: finds out whether `path` can be written, with so many bytes of data in so many
 * HDUs, and checks it as above. A NULL path, or any rank but 0, leaves a draft that
 * every call here passes over. Whatever the result, end with aom_draft_drop. */
int offline_output_open(const offline_run *run, aom_draft *draft, const char *path, double bytes,
                        int hdus, aom_error *error);
/* Cards for a primary header: the program, the date and the device; and the command line. */
void offline_output_origin(const offline_run *run, aom_draft *draft);
void offline_output_command(const offline_run *run, aom_draft *draft);
/* The command line as lines of history, ending with NULL, for free(). NULL without memory. */
const char **offline_output_history(const offline_run *run);
/* Adds a float32 or float64 image. The first is the primary one, and gets the program, the date
 * and the command line; `name` is the EXTNAME, or NULL. `cards`, if given, adds the caller's own.
 */
int offline_output_image(const offline_run *run, aom_draft *draft, const char *name,
                         const aom_array *image, void (*cards)(aom_draft *, const void *context),
                         const void *context, aom_error *error);
/* Gives every draft its name, unless Ctrl-C has come or another rank has failed. */
int offline_output_keep(const offline_run *run, aom_draft *drafts, size_t count, aom_error *error);

#endif

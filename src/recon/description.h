/* A telescope, with the files that it was read from. */
#ifndef AOM_RECON_DESCRIPTION_H
#define AOM_RECON_DESCRIPTION_H

#include <aomatmul/telescope.h>

#include "config/document.h"

typedef struct aom_description {
    aom_telescope telescope; /* first: it is what aom_telescope_load hands out */
    double seeing;           /* in arcseconds, at 500 nm */
    char mask_path[PATH_MAX];
    aom_array mask;
    aom_document document;
} aom_description;

enum {
    AOM_DESCRIPTION_KEYS = 33
};

/* Their defaults are not here, but in aom_telescope_init. */
extern const aom_option aom_description_keys[AOM_DESCRIPTION_KEYS + 1];

int aom_description_read(const char *path, aom_description **description, aom_error *error);
/* Accepts NULL. */
void aom_description_free(aom_description *description);

/* Each keeps the other in step. */
void aom_description_set_r0(aom_description *description, double r0);
void aom_description_set_seeing(aom_description *description, double seeing);

/* If the message starts with a field of the telescope, puts the file, line and key in its place.
 * Returns `code`. */
int aom_description_blame(const aom_description *description, int code, aom_error *error);

/* The index-th file that was read, the mask's included, or NULL. One may come more than once. */
const char *aom_description_file(const aom_description *description, size_t index);

/* Every key that has a value, in groups and lists as in the file. NULL for a lack of memory. */
json_t *aom_description_json(const aom_description *description);
/* As a Markdown table. */
void aom_description_print_keys(FILE *out);

#endif

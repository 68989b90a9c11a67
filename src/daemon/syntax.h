/* libconfig's syntax, in the terms of an option table. */
#ifndef AOM_DAEMON_SYNTAX_H
#define AOM_DAEMON_SYNTAX_H

#include <libconfig.h>

#include "loop/option.h"
#include "loop/settings.h"

typedef struct aom_document {
    config_t tree;
    const char *path;
    char folder[PATH_MAX]; /* "" or ends in a slash */
} aom_document;

/* Close it even if this fails. */
int aom_document_open(aom_document *document, const char *path, aom_error *error);
void aom_document_close(aom_document *document);

aom_origin aom_document_origin(const aom_document *document, const config_setting_t *setting);

/* Sets `values` from a group's members, all but the one named `except`, and notes where each came
 * from in `origins`, in the table's order. Paths are made relative to the document. */
int aom_document_read(const aom_document *document, const config_setting_t *group,
                      const char *except, const aom_option *table, void *values,
                      aom_origin *origins, aom_error *error);

#endif

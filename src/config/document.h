/* libconfig's syntax, in the terms of an option table. */
#ifndef AOM_CONFIG_DOCUMENT_H
#define AOM_CONFIG_DOCUMENT_H

#include <libconfig.h>

#include "config/option.h"
#include "config/transcript.h"

typedef struct aom_document {
    config_t tree;
    aom_transcript transcript;
    char folder[PATH_MAX]; /* "" or ends in a slash */
} aom_document;

/* Close it even if this fails. */
int aom_document_open(aom_document *document, const char *path, aom_error *error);
void aom_document_close(aom_document *document);

aom_origin aom_document_origin(const aom_document *document, const config_setting_t *setting);
/* Of a key of the root's table, in the index-th group if it is a member of a list. For a key that
 * is not given, it is the group's that lacks it. */
aom_origin aom_document_find(const aom_document *document, const char *key, int index);

/* Sets `values`, which hold the defaults, from a group's members, all but the one named `except`.
 * Notes where each came from in `origins`, in the table's order. Paths are made relative to the
 * document. */
int aom_document_read(const aom_document *document, const config_setting_t *group,
                      const char *except, const aom_option *table, void *values,
                      aom_origin *origins, aom_error *error);

#endif

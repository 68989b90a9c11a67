/* The text of one file of a configuration. */
#ifndef AOM_CONFIG_FILE_H
#define AOM_CONFIG_FILE_H

#include <stddef.h>

#include <aomatmul/error.h>

#define AOM_MAX_CONFIG_BYTES ((size_t)1 << 20)

/* Without a byte-order mark, and with LF at the end of every line, the last too. Takes the file's
 * size from *allowance, which starts as AOM_MAX_CONFIG_BYTES. Free *text even if this fails. */
int aom_config_file_read(const char *path, size_t *allowance, char **text, aom_error *error);

#endif

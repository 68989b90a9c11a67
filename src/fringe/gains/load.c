#include "fringe/gains/load.h"

#include <stdlib.h>

#include "fringe/files/table.h"

static int read_file(aom_gain_table *self, const char *path, aom_error *error)
{
    aom_array_file file;
    int code = aom_tables_open(path, &file, error);
    if (code == 0)
        code = aom_gain_table_read_fits(self, &file, error);
    else if (code == EINVAL && !file.format && file.source.fd >= 0)
        code = aom_gain_table_read_text(self, &file.source, error);
    if (code == 0)
        code = aom_source_check_unchanged(&file.source, error);
    aom_array_file_close(&file);
    return code;
}

int aom_gain_table_load(const char *path, aom_gain_table **table, aom_error *error)
{
    *table = NULL;
    aom_gain_table *self = calloc(1, sizeof *self);
    int code = self ? read_file(self, path, error) : aom_fail_memory(error);
    if (code == 0)
        code = aom_gain_table_complete(self, error);
    if (code == 0) {
        *table = self;
        return 0;
    }
    aom_gain_table_free(self);
    return aom_fail_within(error, code, "%s", path);
}

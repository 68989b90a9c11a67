#include "config/file.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"

static bool has_changed(int fd, const struct stat *before)
{
    struct stat now;
    return S_ISREG(before->st_mode) && fstat(fd, &now) == 0 &&
           (now.st_size != before->st_size || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

static int read_bytes(const char *path, size_t most, char *text, size_t *length, aom_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return aom_fail_system(error, errno, "%s: cannot open the configuration", path);
    struct stat before = {0};
    fstat(fileno(file), &before);
    *length = fread(text, 1, most, file);
    int code = ferror(file) ? errno : 0;
    bool changed = has_changed(fileno(file), &before);
    fclose(file);
    if (code != 0)
        return aom_fail_system(error, code, "%s: cannot read the configuration", path);
    if (changed)
        return aom_fail(error, EBUSY, "%s: the file is still being written; try again", path);
    return 0;
}

static void unify_lines(char *text)
{
    char *to = text;
    const char *from = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    for (; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    if (to == text || to[-1] != '\n')
        *to++ = '\n';
    *to = '\0';
}

int aom_config_file_read(const char *path, size_t *allowance, char **text, aom_error *error)
{
    size_t length = 0;
    char *bytes = *text = malloc(*allowance + 2);
    int code =
        bytes ? read_bytes(path, *allowance + 1, bytes, &length, error) : aom_fail_memory(error);
    if (code != 0)
        return code;
    if (length > *allowance)
        return aom_fail(error, EFBIG, "%s: the configuration is larger than the limit of %zu MiB",
                        path, AOM_MAX_CONFIG_BYTES >> 20);
    bytes[length] = '\0';
    if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0)
        return aom_fail(error, EINVAL, "%s: is UTF-16 text; save it as UTF-8", path);
    if (strlen(bytes) < length)
        return aom_fail(error, EINVAL, "%s: not a text file; a configuration is UTF-8", path);
    *allowance -= length;
    unify_lines(bytes);
    return 0;
}

#include "daemon/files.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array/io.h"

aom_path_text aom_path_format(const char *format, ...)
{
    aom_path_text path;
    va_list args;
    va_start(args, format);
    if (vsnprintf(path.text, sizeof path.text, format, args) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(args);
    return path;
}

int aom_file_read(const char *path, size_t most, char **text, size_t *length, aom_error *error)
{
    *text = NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return aom_fail_system(error, errno, "cannot open %s", path);
    char *bytes = malloc(most + 1);
    *length = bytes ? fread(bytes, 1, most, file) : 0;
    int code = !bytes ? ENOMEM : ferror(file) ? errno : *length == most ? EFBIG : 0;
    fclose(file);
    if (!bytes || code != 0) {
        free(bytes);
        return aom_fail_system(error, code, "cannot read %s", path);
    }
    bytes[*length] = '\0';
    *text = bytes;
    return 0;
}

static int write_text(const char *path, int how, const char *text, aom_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | how, 0666);
    if (file < 0)
        return aom_fail_system(error, errno, "cannot create %s", path);
    int code = aom_write_all(file, text, strlen(text), error);
    if (code == 0 && fsync(file) != 0)
        code = aom_fail_system(error, errno, "cannot write");
    close(file);
    return code != 0 ? aom_fail_within(error, code, "%s", path) : 0;
}

int aom_file_settle(const char *path, aom_error *error)
{
    aom_path_text copy = aom_path_format("%s", path);
    const char *name = dirname(copy.text);
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int code = folder < 0 || (fsync(folder) != 0 && errno != EINVAL) ? errno : 0;
    if (folder >= 0)
        close(folder);
    return code != 0 ? aom_fail_system(error, code, "cannot write %s to the disk", name) : 0;
}

int aom_file_replace(const char *path, const char *text, aom_error *error)
{
    aom_path_text draft = aom_path_format("%s.new", path);
    int code = write_text(draft.text, O_TRUNC, text, error);
    if (code == 0 && rename(draft.text, path) != 0)
        code = aom_fail_system(error, errno, "cannot replace %s", path);
    if (code != 0)
        unlink(draft.text);
    return code != 0 ? code : aom_file_settle(path, error);
}

static bool ends_within_a_line(const char *path)
{
    char last = '\n';
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0)
        return false;
    bool within = lseek(file, -1, SEEK_END) >= 0 && read(file, &last, 1) == 1 && last != '\n';
    close(file);
    return within;
}

int aom_file_append(const char *path, const char *text, aom_error *error)
{
    int code = ends_within_a_line(path) ? write_text(path, O_APPEND, "\n", error) : 0;
    return code != 0 ? code : write_text(path, O_APPEND, text, error);
}

int aom_file_remove(const char *path, aom_error *error)
{
    if (unlink(path) == 0)
        return aom_file_settle(path, error);
    return errno == ENOENT ? 0 : aom_fail_system(error, errno, "cannot remove %s", path);
}

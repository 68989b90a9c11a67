#include "daemon/files.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/io.h"

/* O_NONBLOCK, so that a FIFO in a file's place cannot hold the daemon up. */
#define READING (O_RDONLY | O_CLOEXEC | O_NONBLOCK)
#define WRITING (O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)

static int read_whole(int file, size_t most, char **text, size_t *length, aom_error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return aom_fail_system(error, errno, "cannot read");
    if (!S_ISREG(status.st_mode))
        return aom_fail(error, EINVAL, "it is not a regular file");
    *length = (size_t)status.st_size;
    if (*length >= most)
        return aom_fail(error, EFBIG, "it has %zu bytes, and must have under %zu", *length, most);
    *text = calloc(*length + 1, 1);
    return *text ? aom_source_read(&(aom_source){.fd = file}, 0, *text, *length, error)
                 : aom_fail_memory(error);
}

int aom_file_read(const char *path, size_t most, char **text, size_t *length, aom_error *error)
{
    *text = NULL;
    int file = open(path, READING);
    if (file < 0)
        return aom_fail_system(error, errno, "cannot open %s", path);
    int code = read_whole(file, most, text, length, error);
    close(file);
    if (code == 0)
        return 0;
    free(*text);
    *text = NULL;
    return aom_fail_within(error, code, "%s", path);
}

bool aom_file_has_entry_after(const char *path, off_t offset)
{
    char text[1 << 16];
    int file = open(path, READING);
    if (file < 0)
        return false;
    ssize_t length = pread(file, text, sizeof text, offset);
    close(file);
    return length > 0 && memmem(text, (size_t)length, "}\n", 2);
}

static int write_text(const char *path, int how, const char *text, aom_error *error)
{
    int file = open(path, WRITING | how, 0666);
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
    return code;
}

int aom_file_mark(const char *path, const char *text, aom_error *error)
{
    int code = write_text(path, O_TRUNC, text, error);
    return code != 0 && access(path, F_OK) != 0 ? code : aom_file_settle(path, error);
}

static bool ends_within_a_line(const char *path)
{
    char last = '\n';
    int file = open(path, READING | O_NOFOLLOW);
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

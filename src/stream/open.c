/* The life of a handle: opening and closing. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

int aom_stream_map(int fd, const char *path, const char *name, const aom_layout *layout,
                   bool writable, aom_stream **stream, aom_error *error)
{
    aom_stream *opened = calloc(1, sizeof *opened);
    if (!opened) {
        close(fd);
        return aom_fail_memory(error);
    }
    opened->fd = fd;
    opened->pid = getpid();
    opened->layout = *layout;
    opened->phase = &opened->phase_storage;
    opened->post_patience = AOM_POST_PATIENCE;
    snprintf(opened->path, sizeof opened->path, "%s", path);
    snprintf(opened->layout.info.name, sizeof opened->layout.info.name, "%s", name);
    opened->semaphores = calloc(layout->info.semaphores + 1, sizeof *opened->semaphores);

    /* Populated, so that the first frame meets no page fault. */
    struct stat status;
    void *map = MAP_FAILED;
    if (opened->semaphores && fstat(fd, &status) == 0)
        map = mmap(NULL, layout->file_bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                   writable ? MAP_SHARED | MAP_POPULATE : MAP_SHARED, fd, 0);
    if (map == MAP_FAILED) {
        int code = aom_fail_system(error, errno, "cannot map its %zu bytes", layout->file_bytes);
        aom_stream_close(opened);
        return code;
    }
    opened->map = map;
    opened->ward = aom_ward_begin(map, layout->file_bytes);
    if (!opened->ward) {
        aom_stream_close(opened);
        return aom_fail_memory(error);
    }
    opened->header = map;
    opened->pixels = layout->pixels ? opened->map + layout->pixels : NULL;
    opened->layout.info.device = status.st_dev;
    opened->layout.info.inode = status.st_ino;
    *stream = opened;
    return 0;
}

static int attach(aom_stream *stream, const char *directory, bool writable, aom_error *error)
{
    const aom_layout *layout = &stream->layout;
    stream->witness = aom_stream_find_witness(stream);
    aom_stream_measure_tai_offset(stream);
    aom_stream_learn_phase(stream);
    if (layout->named_semaphores)
        return aom_named_open(stream, directory, writable, error);

    size_t count = layout->info.semaphores;
    for (size_t i = 0; i < count; i++)
        stream->semaphores[i] =
            aom_semaphore_at(stream->map + layout->semaphores + i * MILK_SEMAPHORE_BYTES);
    stream->semaphores[count] = aom_semaphore_at(stream->map + layout->log_semaphore);
    return 0;
}

int aom_stream_attach(aom_stream *stream, const char *directory, aom_error *error)
{
    return attach(stream, directory, true, error);
}

static int explain_absence(const char *path, const char *name, aom_error *error)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        return aom_fail(error, ENOENT, "it is a link to a stream that does not exist");
    if (strstr(name, MILK_SUFFIX))
        return aom_fail(error, ENOENT, "it does not exist; give the name without " MILK_SUFFIX);
    return aom_fail(error, ENOENT,
                    "it does not exist; start its writer, or check the name and the folder");
}

static int open_file(const char *path, const char *name, bool writable, int *fd, aom_error *error)
{
    /* Merely opening a device or a pipe can have effects. O_NONBLOCK covers one that is put in
     * place after this look. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return aom_fail(error, EINVAL, "it is not a regular file; move it out of the way");
    *fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (*fd >= 0)
        return 0;
    if (errno == ENOENT)
        return explain_absence(path, name, error);
    if (errno == EACCES && writable)
        return aom_fail(error, EACCES,
                        "permission denied; even a reader must be able to write to it (mode 0666)");
    return aom_fail_system(error, errno, "cannot open it");
}

static int read_layout(int fd, aom_layout *layout, aom_error *error)
{
    unsigned char start[MILK_HEADER_BYTES];
    struct stat status;
    ssize_t length = pread(fd, start, sizeof start, 0);
    if (length < 0 || fstat(fd, &status) != 0)
        return aom_fail_system(error, errno, "cannot read it");
    /* Truncated since the read: the header in hand is no longer the file's. */
    if (status.st_size < length)
        length = 0;
    return aom_layout_recognise(start, (size_t)length, (uint64_t)status.st_size, layout, error);
}

/* milk's files are sparse, and touching a hole on a full tmpfs raises SIGBUS. A file system that
 * cannot allocate ahead is no reason to refuse. */
static int fill_holes(int fd, size_t bytes, aom_error *error)
{
    int result;
    do
        result = fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
    while (result != 0 && errno == EINTR);
    if (result != 0 && errno == ENOSPC)
        return aom_fail(error, ENOSPC, "its folder has no room for its %zu bytes; free some space",
                        bytes);
    return 0;
}

static int open_path(const char *directory, const char *path, const char *name, bool writable,
                     aom_stream **stream, aom_error *error)
{
    int fd = -1;
    int code = open_file(path, name, writable, &fd, error);
    if (code != 0)
        return code;
    aom_layout layout;
    code = read_layout(fd, &layout, error);
    if (code == 0 && writable)
        code = fill_holes(fd, layout.file_bytes, error);
    if (code != 0) {
        close(fd);
        return code;
    }
    code = aom_stream_map(fd, path, name, &layout, writable, stream, error);
    if (code == 0)
        code = attach(*stream, directory, writable, error);
    aom_error why;
    if (code == 0 && aom_stream_verify_file(*stream, &why) != 0)
        return aom_fail(error, EAGAIN, "while it was being opened, it %s", why.message);
    return code;
}

static int open_name(const char *directory, const char *name, bool writable, aom_stream **stream,
                     aom_error *error)
{
    char path[PATH_MAX];
    *stream = NULL;
    int code = aom_stream_path(&directory, name, path, error);
    if (code != 0)
        return code;
    code = open_path(directory, path, name, writable, stream, error);
    if (code == 0)
        return 0;
    aom_stream_close(*stream);
    *stream = NULL;
    return aom_fail_within(error, code, "stream \"%s\" (%s)", name, path);
}

int aom_stream_open(const char *directory, const char *name, aom_stream **stream, aom_error *error)
{
    return open_name(directory, name, true, stream, error);
}

int aom_stream_open_read_only(const char *directory, const char *name, aom_stream **stream,
                              aom_error *error)
{
    return open_name(directory, name, false, stream, error);
}

const aom_stream_info *aom_stream_describe(const aom_stream *stream)
{
    return &stream->layout.info;
}

void aom_stream_close(aom_stream *stream)
{
    if (!stream)
        return;
    if (stream->map) {
        /* In a file created anew, the old table's place holds something else. */
        if (stream->ward && aom_stream_verify_file(stream, NULL) == 0)
            aom_stream_release_claims(stream);
        if (stream->layout.named_semaphores)
            aom_named_close(stream);
        aom_ward_end(stream->ward);
        munmap(stream->map, stream->layout.file_bytes);
    }
    close(stream->fd);
    free(stream->named_under);
    free(stream->semaphores);
    free(stream);
}

/* Creating and removing stream files. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

static int check_spec(const aom_stream_spec *spec, aom_error *error)
{
    if (aom_type_size(spec->type) == 0)
        return aom_fail(error, EINVAL, "%d is not a pixel type", (int)spec->type);
    if (spec->shape.axes < 1 || spec->shape.axes > 3)
        return aom_fail(error, EINVAL, "a stream has 1 to 3 axes, not %d", spec->shape.axes);
    for (int i = 0; i < spec->shape.axes; i++)
        if (spec->shape.length[i] > UINT32_MAX)
            return aom_fail(error, EFBIG, "an axis of %zu is too long", spec->shape.length[i]);
    if (spec->ring && spec->shape.axes != 3)
        return aom_fail(error, EINVAL, "a ring has 3 axes, not %d", spec->shape.axes);
    if (spec->timed && !spec->ring)
        return aom_fail(error, EINVAL, "only a ring can be timed");
    if (spec->keywords > UINT16_MAX || spec->semaphores > UINT16_MAX)
        return aom_fail(error, EINVAL, "a stream has at most %d keywords and as many semaphores",
                        UINT16_MAX);
    return 0;
}

static void fill_header(const char *name, const aom_stream_spec *spec, milk_header *header)
{
    memset(header, 0, sizeof *header);
    snprintf(header->version, sizeof header->version, "2.00");
    snprintf(header->name, sizeof header->name, "%s", name);
    header->naxis = (uint8_t)spec->shape.axes;
    for (int i = 0; i < spec->shape.axes; i++)
        header->size[i] = (uint32_t)spec->shape.length[spec->shape.axes - 1 - i];
    header->nelement = aom_shape_count(&spec->shape);
    header->datatype = (uint8_t)spec->type;
    header->imagetype = spec->timed  ? MILK_IMAGE_TIMED_RING
                        : spec->ring ? MILK_IMAGE_RING
                                     : MILK_IMAGE_PLAIN;
    header->creationtime = aom_timespec(aom_clock_read(CLOCK_TAI));
    header->lastaccesstime = header->creationtime;
    header->creatorPID = getpid();
    header->ownerPID = spec->owner;
    header->shared = 1;
    header->location = -1;
    header->sem = (uint16_t)(spec->semaphores ? spec->semaphores : MILK_USUAL_SEMAPHORES);
    header->NBproctrace = MILK_USUAL_TRACE_ENTRIES;
    header->NBkw = (uint16_t)spec->keywords;
}

static void fill_file(aom_stream *stream, const milk_header *header)
{
    const aom_layout *layout = &stream->layout;
    /* The file is zeros already; writing them takes the page faults now. */
    memset(stream->map, 0, layout->file_bytes);
    memcpy(stream->map, header, sizeof *header);
    stream->header->inode = layout->info.inode;
    uint64_t data_bytes = layout->data_bytes;
    memcpy(stream->map + sizeof *header, &data_bytes, sizeof data_bytes);

    for (size_t i = 0; i < layout->info.keywords; i++)
        ((milk_keyword *)(stream->map + layout->keywords))[i].type = 'N';
    for (size_t i = 0; i < layout->info.semaphores; i++) {
        sem_init((sem_t *)(stream->map + layout->semaphores) + i, 1, 0);
        aom_pid_store(aom_reader_entry(stream, i), -1);
        aom_pid_store(aom_writer_entry(stream, i), -1);
    }
    for (size_t i = 0; i < layout->info.trace_entries; i++)
        ((milk_trace_entry *)(stream->map + layout->trace))[i].semaphore = -1;
}

/* A sparse file on a full tmpfs would raise SIGBUS in the middle of a frame. */
static int allocate(int fd, size_t bytes, aom_error *error)
{
    if (fchmod(fd, 0666) != 0)
        return aom_fail_system(error, errno, "cannot make it writable by all");
    int code;
    do
        code = posix_fallocate(fd, 0, (off_t)bytes);
    while (code == EINTR);
    return code != 0 ? aom_fail_system(error, code, "cannot allocate %zu bytes", bytes) : 0;
}

static int refuse_existing(const char *path, aom_error *error)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return aom_fail(error, EEXIST,
                        "it is a link to a stream that does not exist; create that stream, or "
                        "remove the link");
    return aom_fail(error, EEXIST, "it exists already; use it, or remove it first");
}

static int move_into_place(const char *draft, const char *path, bool replace, aom_error *error)
{
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, replace ? 0 : RENAME_NOREPLACE) == 0)
        return 0;
    /* Where the file system lacks RENAME_NOREPLACE, a hard link refuses just as atomically. */
    if (!replace && (errno == EINVAL || errno == ENOSYS) && link(draft, path) == 0) {
        unlink(draft);
        return 0;
    }
    if (errno == EEXIST)
        return refuse_existing(path, error);
    return aom_fail_system(error, errno, "cannot move it into place");
}

static int build(const char *directory, const char *path, const milk_header *header, bool replace,
                 aom_stream **stream, aom_error *error)
{
    aom_layout layout;
    int code = aom_layout_plan(header, &layout, error);
    if (code != 0)
        return code;

    /* Without the suffix, so that no monitor takes the unfinished file for a stream. */
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s/.%s.XXXXXX", directory, header->name);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return aom_fail_system(error, errno, "cannot create a file in its folder");
    code = allocate(fd, layout.file_bytes, error);
    if (code == 0)
        code = aom_stream_map(fd, path, header->name, &layout, true, stream, error);
    else
        close(fd);
    if (code == 0) {
        fill_file(*stream, header);
        code = aom_stream_attach(*stream, directory, error);
    }
    if (code == 0)
        code = move_into_place(draft, path, replace, error);
    if (code != 0)
        unlink(draft);
    return code;
}

static int create(const char *directory, const char *path, const char *name,
                  const aom_stream_spec *spec, aom_stream **stream, aom_error *error)
{
    int code = check_spec(spec, error);
    if (code != 0)
        return code;
    if (strlen(path) > MILK_PATH_MAX)
        return aom_fail(error, ENAMETOOLONG,
                        "milk cannot open a path of over %d bytes; shorten the name or the folder",
                        MILK_PATH_MAX);
    /* Only saves the allocation: the rename decides. */
    struct stat status;
    if (!spec->replace && lstat(path, &status) == 0)
        return refuse_existing(path, error);
    milk_header header;
    fill_header(name, spec, &header);
    return build(directory, path, &header, spec->replace, stream, error);
}

int aom_stream_create(const char *directory, const char *name, const aom_stream_spec *spec,
                      aom_stream **stream, aom_error *error)
{
    char path[PATH_MAX];
    *stream = NULL;
    int code = aom_stream_path(&directory, name, path, error);
    if (code != 0)
        return code;
    code = create(directory, path, name, spec, stream, error);
    if (code == 0)
        return 0;
    aom_stream_close(*stream);
    *stream = NULL;
    return aom_fail_within(error, code, "cannot create stream \"%s\" (%s)", name, path);
}

int aom_stream_remove(const char *directory, const char *name, aom_error *error)
{
    char path[PATH_MAX];
    int code = aom_stream_path(&directory, name, path, error);
    if (code != 0)
        return code;

    /* A damaged file does not open, and is removed all the same. */
    struct stat status;
    aom_stream *stream = NULL;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        aom_stream_open_read_only(directory, name, &stream, NULL);
    if (unlink(path) != 0)
        code = aom_fail_system(error, errno, "cannot remove stream \"%s\" (%s)", name, path);
    /* A copy under another name points at the semaphores of its original. */
    else if (stream && stream->layout.named_semaphores &&
             strcmp(stream->layout.header_name, name) == 0)
        aom_named_unlink(stream, directory);
    aom_stream_close(stream);
    return code;
}

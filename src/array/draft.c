#include "array/draft.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"

/* Where room cannot be reserved, so much is left for the disk's other writers. */
#define UNRESERVED_MARGIN ((int64_t)16 << 20)
#define PIECE 8192

static int check_path(const char *path, aom_error *error)
{
    static const char *const others[] = {".gz", ".fz", ".npy"};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < sizeof others / sizeof *others; i++)
        if (strcasecmp(suffix, others[i]) == 0)
            return aom_fail(error, EINVAL, "%s: the file will be plain FITS; leave out \"%s\"",
                            path, suffix);
    struct stat status;
    if (*path == '\0')
        return aom_fail(error, EINVAL, "the file's name is empty");
    if (stat(path, &status) != 0)
        return 0;
    if (!S_ISREG(status.st_mode))
        return aom_fail(error, EINVAL, "%s exists and is not a regular file; choose another name",
                        path);
    return access(path, W_OK) == 0 ? 0 : aom_fail_system(error, errno, "cannot replace %s", path);
}

int aom_draft_open(aom_draft *draft, const char *path, int64_t bytes, aom_error *error)
{
    *draft = (aom_draft){.path = path, .file = -1};
    int code = check_path(path, error);
    if (code != 0)
        return code;
    /* cfitsio would drop leading blanks, and expand a leading tilde. */
    if ((size_t)snprintf(draft->name, sizeof draft->name, "%s%s.%d.part", *path == '/' ? "" : "./",
                         path, (int)getpid()) >= sizeof draft->name)
        return aom_fail_system(error, ENAMETOOLONG, "cannot create %s", path);
    draft->file = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->file < 0)
        return aom_fail_system(error, errno, "cannot create %s", path);
    unlink(draft->name);
    return aom_draft_reserve(draft, bytes, error);
}

int aom_draft_begin(aom_draft *draft, aom_error *error)
{
    int64_t bytes = draft->reserved;
    close(draft->file);
    draft->file = -1;
    draft->reserved = 0;
    if (fits_create_diskfile(&draft->fits, draft->name, &draft->status) != 0)
        return aom_draft_check(draft, error);
    draft->file = open(draft->name, O_WRONLY | O_CLOEXEC);
    if (draft->file < 0)
        return aom_fail_system(error, errno, "cannot create %s", draft->path);
    return aom_draft_reserve(draft, bytes, error);
}

static int allocate(const aom_draft *draft, int64_t bytes)
{
    /* Most file systems apply this limit only once the size changes. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)bytes > limit.rlim_cur)
        return EFBIG;
    int64_t more = bytes - draft->reserved;
    if (fallocate(draft->file, FALLOC_FL_KEEP_SIZE, draft->reserved, more) == 0)
        return 0;
    if (errno != EOPNOTSUPP && errno != ENOSYS)
        return errno;
    struct statvfs disk;
    if (fstatvfs(draft->file, &disk) != 0 || disk.f_blocks == 0)
        return 0;
    return (double)disk.f_bavail * (double)disk.f_frsize < (double)(more + UNRESERVED_MARGIN)
               ? ENOSPC
               : 0;
}

int aom_draft_reserve(aom_draft *draft, int64_t bytes, aom_error *error)
{
    if (bytes <= draft->reserved)
        return 0;
    int code = allocate(draft, bytes);
    if (code != 0)
        return aom_fail_system(error, code, "no room for %lld bytes in %s", (long long)bytes,
                               draft->path);
    draft->reserved = bytes;
    return 0;
}

void aom_draft_image(aom_draft *draft, const aom_array *image)
{
    const aom_shape *shape = &image->shape;
    LONGLONG lengths[AOM_MAX_AXES];
    for (int axis = 0; axis < shape->axes; axis++)
        lengths[axis] = (LONGLONG)shape->length[shape->axes - 1 - axis];
    fits_create_imgll(draft->fits, image->type == AOM_FLOAT32 ? FLOAT_IMG : DOUBLE_IMG, shape->axes,
                      lengths, &draft->status);
}

/* cfitsio swaps bytes in place, and the array may be read-only. */
void aom_draft_pixels(aom_draft *draft, const aom_array *image)
{
    double piece[PIECE];
    size_t size = aom_type_size(image->type);
    for (size_t done = 0, count = aom_shape_count(&image->shape); done < count; done += PIECE) {
        size_t now = aom_min_size(PIECE, count - done);
        memcpy(piece, (const char *)image->data + done * size, now * size);
        fits_write_img(draft->fits, image->type == AOM_FLOAT32 ? TFLOAT : TDOUBLE,
                       (LONGLONG)done + 1, (LONGLONG)now, piece, &draft->status);
    }
}

int aom_draft_check(const aom_draft *draft, aom_error *error)
{
    if (draft->status == 0)
        return 0;
    char words[FLEN_STATUS];
    fits_get_errstatus(draft->status, words);
    return aom_fail(error, EIO, "cannot write %s (cfitsio: %s)", draft->path, words);
}

/* Truncating gives back what was reserved and not used. */
static int settle(const aom_draft *draft)
{
    struct stat status;
    if (stat(draft->path, &status) == 0)
        fchmod(draft->file, status.st_mode & 0777); /* some file systems have no modes */
    if (fstat(draft->file, &status) != 0 || ftruncate(draft->file, status.st_size) != 0 ||
        fsync(draft->file) != 0 || rename(draft->name, draft->path) != 0)
        return errno;
    return 0;
}

int aom_draft_keep(aom_draft *draft, aom_error *error)
{
    fits_close_file(draft->fits, &draft->status);
    draft->fits = NULL;
    int code = aom_draft_check(draft, error);
    if (code == 0 && (code = settle(draft)) != 0)
        aom_error_set_system(error, code, "cannot write %s", draft->path);
    return code != 0 ? aom_fail_within(error, code, "what was written is in %s", draft->name) : 0;
}

void aom_draft_drop(aom_draft *draft)
{
    if (draft->fits) {
        fits_close_file(draft->fits, &draft->status);
        unlink(draft->name);
    }
    if (draft->file >= 0)
        close(draft->file);
    draft->fits = NULL;
    draft->file = -1;
}

#include "array/save.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "array/array.h"
#include "array/bytes.h"
#include "array/convert.h"
#include "array/fits.h"
#include "array/npy.h"
#include "array/shape.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

/* Returns where the next card goes. */
static char *put_card(char *card, const char *key, const char *value)
{
    char text[AOM_FITS_CARD + 1];
    int length = value ? snprintf(text, sizeof text, "%-8.8s= %20.20s", key, value)
                       : snprintf(text, sizeof text, "%.8s", key);
    memcpy(card, text, (size_t)length);
    return card + AOM_FITS_CARD;
}

static char *put_number(char *card, const char *key, long long number)
{
    char value[24];
    snprintf(value, sizeof value, "%lld", number);
    return put_card(card, key, value);
}

static int write_fits_header(int fd, const aom_shape *shape, int bitpix, const char *zero,
                             aom_error *error)
{
    char block[AOM_FITS_BLOCK];
    memset(block, ' ', sizeof block);
    char *card = put_card(block, "SIMPLE", "T");
    card = put_number(card, "BITPIX", bitpix);
    card = put_number(card, "NAXIS", shape->axes);
    for (int axis = 1; axis <= shape->axes; axis++) {
        char key[24];
        snprintf(key, sizeof key, "NAXIS%d", axis);
        card = put_number(card, key, (long long)shape->length[shape->axes - axis]);
    }
    if (zero) {
        card = put_card(card, "BSCALE", "1");
        card = put_card(card, "BZERO", zero);
    }
    put_card(card, "END", NULL);
    return aom_write_all(fd, block, sizeof block, error);
}

/* Not through cfitsio, which cannot write to a descriptor and loses the reason a write failed. */
/* float16, which FITS lacks, is written as float32. */
static int write_fits(int fd, const aom_array *array, aom_error *error)
{
    enum {
        PIECE = 1 << 15
    };
    int code = aom_array_require_real(array, error);
    if (code)
        return code;
    aom_type type = array->type == AOM_FLOAT16 ? AOM_FLOAT32 : array->type;
    const aom_fits_type *as = aom_fits_types;
    while (as->stored != type && as->shifted != type)
        as++;
    size_t count = aom_shape_count(&array->shape), size = aom_type_size(type);
    void *piece = malloc(PIECE * size);
    if (!piece)
        return aom_fail_memory(error);
    bool shifted = type != as->stored;
    code = write_fits_header(fd, &array->shape, as->bitpix, shifted ? as->zero : NULL, error);
    for (size_t done = 0; done < count && !code; done += PIECE) {
        size_t now = aom_min_size(PIECE, count - done);
        const char *from = (const char *)array->data + done * aom_type_size(array->type);
        if (type == array->type)
            memcpy(piece, from, now * size);
        else
            aom_convert_to_float(piece, from, array->type, now);
        if (shifted)
            aom_flip_signs(piece, size, now);
        if (AOM_LITTLE_ENDIAN)
            aom_swap_bytes(piece, size, now);
        code = aom_write_all(fd, piece, now * size, error);
    }
    free(piece);
    static const char zeros[AOM_FITS_BLOCK];
    size_t padding = (sizeof zeros - count * size % sizeof zeros) % sizeof zeros;
    return code ? code : aom_write_all(fd, zeros, padding, error);
}

int aom_array_write_npy(int fd, const aom_array *array, aom_error *error)
{
    enum {
        LEAD = 10,
        ALIGNMENT = 64
    };
    int code = aom_array_require_real(array, error);
    if (code)
        return code;
    size_t size = aom_type_size(array->type);
    char header[6 * ALIGNMENT] = AOM_NPY_MAGIC "\1";
    const char *order = size == 1 ? "|" : AOM_LITTLE_ENDIAN ? "<" : ">";
    size_t used =
        LEAD + (size_t)snprintf(header + LEAD, sizeof header - LEAD,
                                "{'descr': '%s%s', 'fortran_order': False, 'shape': %s, }", order,
                                aom_npy_code(array->type), aom_shape_format(&array->shape).text);
    size_t total = (used / ALIGNMENT + 1) * ALIGNMENT;
    memset(header + used, ' ', total - used);
    header[total - 1] = '\n';
    header[8] = (char)((total - LEAD) & 0xff);
    header[9] = (char)((total - LEAD) >> 8);
    code = aom_write_all(fd, header, total, error);
    return code ? code
                : aom_write_all(fd, array->data, aom_shape_count(&array->shape) * size, error);
}

/* Takes over the descriptor. */
static int write_whole(int fd, const char *path, const aom_array *array, aom_error *error)
{
    const char *suffix = strrchr(path, '.');
    int code = suffix && strcasecmp(suffix, ".npy") == 0 ? aom_array_write_npy(fd, array, error)
                                                         : write_fits(fd, array, error);
    /* Without this, a power cut could leave the new name on a file with no data. */
    if (!code && fsync(fd) != 0)
        code = aom_fail_system(error, errno, "cannot write");
    if (close(fd) != 0 && !code)
        code = aom_fail_system(error, errno, "cannot write");
    return code;
}

static int save(const char *path, const aom_array *array, aom_error *error)
{
    /* Other programs go by the name, and would fail to decompress the file. */
    const char *suffix = strrchr(path, '.');
    if (suffix && (strcasecmp(suffix, ".gz") == 0 || strcasecmp(suffix, ".fz") == 0))
        return aom_fail(error, EINVAL, "files are saved uncompressed; leave out \"%s\"", suffix);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return aom_fail(error, S_ISDIR(status.st_mode) ? EISDIR : EINVAL,
                        "exists and is not a regular file; choose another name");
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX];
    if ((size_t)snprintf(temporary, sizeof temporary, "%.*s.aomatmul-%d-%" PRId64 ".tmp",
                         slash ? (int)(slash - path) + 1 : 0, path, (int)gettid(),
                         aom_now()) >= sizeof temporary)
        return aom_fail_system(error, ENAMETOOLONG, "cannot create");
    /* Not mkstemp, whose mode 0600 would keep the file from the daemon's user. */
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return aom_fail_system(error, errno, "cannot create");
    if (exists)
        fchmod(fd, status.st_mode & 0777); /* some file systems have no modes */
    int code = write_whole(fd, path, array, error);
    if (!code && rename(temporary, path) != 0)
        code = aom_fail_system(error, errno, "cannot create");
    if (code)
        unlink(temporary);
    return code;
}

int aom_array_save(const char *path, const aom_array *array, aom_error *error)
{
    int code = save(path, array, error);
    return code ? aom_fail_within(error, code, "%s", path) : 0;
}

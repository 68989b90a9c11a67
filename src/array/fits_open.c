/* Listing the HDUs of a FITS file. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array/fits.h"
#include "array/limits.h"
#include "base/error.h"
#include "base/memory.h"

int aom_fits_fail(int status, int hdu, aom_error *error)
{
    char words[FLEN_STATUS];
    fits_get_errstatus(status, words);
    fits_clear_errmsg();
    if (status == MEMORY_ALLOCATION)
        return aom_fail_memory(error);
    bool cut = status == END_OF_FILE || status == READ_ERROR || status == NO_END;
    return aom_fail(error, EINVAL, "HDU %d is %s (cfitsio: %s)", hdu,
                    cut ? "truncated, or still being written" : "damaged or not supported", words);
}

/* `room` is the size of the HDU's data. */
static int read_shape(fitsfile *fits, LONGLONG room, aom_image *image, aom_error *error)
{
    LONGLONG lengths[99];
    int status = 0, bitpix, axes;
    if (fits_get_img_paramll(fits, 99, &bitpix, &axes, lengths, &status))
        return aom_fits_fail(status, image->hdu, error);
    while (axes > AOM_MAX_AXES && axes <= 99 && lengths[axes - 1] == 1)
        axes--;
    if (axes > AOM_MAX_AXES)
        return aom_fail(error, EINVAL, "HDU %d has %d axes; the limit is %d", image->hdu, axes,
                        AOM_MAX_AXES);
    aom_shape shape = {.axes = axes};
    for (int axis = 0; axis < axes; axis++) {
        if (lengths[axis] <= 0)
            return 0;
        shape.length[axes - 1 - axis] = (size_t)lengths[axis];
    }
    /* Beyond this, the offsets that cfitsio works out have overflowed. */
    size_t count = aom_shape_count(&shape);
    if (axes > 0 && (count == 0 || count > INT64_MAX / 16))
        return aom_fail(error, EFBIG, "HDU %d is damaged: its axes are impossibly long",
                        image->hdu);
    /* cfitsio would read on, and take the next header for pixels. */
    if (!fits_is_compressed_image(fits, &status) && (LONGLONG)count * (abs(bitpix) / 8) > room)
        return aom_fail(error, EINVAL,
                        "HDU %d is damaged: PCOUNT or GCOUNT leaves no room for its pixels",
                        image->hdu);
    image->shape = shape;
    return 0;
}

static void read_name(fitsfile *fits, aom_image *image)
{
    _Static_assert(sizeof image->name >= FLEN_VALUE, "cfitsio assumes this much room");
    int status = 0;
    if (fits_read_key(fits, TSTRING, "EXTNAME", image->name, NULL, &status))
        image->name[0] = '\0';
    /* The name goes into logs and onto terminals. */
    for (char *c = image->name; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
}

/* *end is where the next HDU would start. */
static int list_hdu(aom_array_file *file, int hdu, size_t *end, aom_error *error)
{
    aom_image image = {.hdu = hdu};
    int status = 0, kind = 0;
    LONGLONG header = 0, data = 0, next = 0;
    fits_movabs_hdu(file->state, hdu + 1, NULL, &status);
    fits_get_hdu_type(file->state, &kind, &status);
    if (fits_get_hduaddrll(file->state, &header, &data, &next, &status))
        return aom_fits_fail(status, hdu, error);
    LONGLONG room = next > data ? next - data : 0;
    int code = kind == IMAGE_HDU ? read_shape(file->state, room, &image, error) : 0;
    if (code)
        return code;
    if (next < data || next <= header)
        return aom_fail(error, EINVAL, "HDU %d is damaged: its size is impossible", hdu);
    *end = (size_t)next;
    read_name(file->state, &image);
    char card[FLEN_CARD];
    image.blank = fits_read_card(file->state, "BLANK", card, &(int){0}) == 0;
    code = aom_source_require(&file->source, *end, error);
    return code ? code : aom_array_file_add(file, &image, error);
}

/* cfitsio reports a cut header as the end of the file, which would hide the HDU that was meant. */
static int find_extension(const aom_source *source, size_t offset, bool *found, aom_error *error)
{
    char start[8];
    size_t size = aom_min_size(sizeof start, source->size - offset);
    int code = aom_source_read(source, offset, start, size, error);
    if (code)
        return code;
    *found = size > 0 && memcmp(start, "XTENSION", size) == 0;
    for (size_t i = 0; !*found && i < size; i++)
        if (start[i] && !strchr(" \r\n", start[i]))
            return aom_fail(error, EINVAL,
                            "the file is damaged: what follows byte %zu is not an HDU", offset);
    return 0;
}

/* HDU by HDU, so that no more is expanded than the headers account for. */
static int expand(aom_source *source, aom_error *error)
{
    size_t end = 0;
    int code = 0;
    bool more = true;
    for (int hdu = 0; more && !code && source->gunzip; hdu++) {
        code = aom_fits_check_header(source, end, hdu, &end, error);
        if (!code)
            code = aom_source_expand(source, end + AOM_FITS_CARD, error);
        if (!code && source->gunzip)
            code = find_extension(source, end, &more, error);
    }
    if (!code)
        code = aom_source_expand(source, end + AOM_MAX_FITS_PADDING + 1, error);
    if (!code && source->gunzip)
        return aom_fail(error, EFBIG,
                        "the file is damaged: more than the limit of %d MiB follows its last HDU",
                        AOM_MAX_FITS_PADDING >> 20);
    return code;
}

static int open_fits(aom_array_file *file, aom_error *error)
{
    if (!fits_is_reentrant())
        return aom_fail(error, ENOTSUP,
                        "this cfitsio is not thread-safe; build it with --enable-reentrant");
    size_t claimed = 0;
    int code = expand(&file->source, error);
    if (!code)
        code = aom_fits_check_header(&file->source, 0, 0, &claimed, error);
    if (code)
        return code;
    /* Even fits_open_diskfile drops leading blanks, expands "~" and tries NAME.gz. Through the
     * descriptor it can only get the file that was checked. */
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", file->source.fd);
    fitsfile *fits = NULL;
    /* This takes a lock; cfitsio's own test for being initialised does not. */
    int status = fits_init_cfitsio();
    if (fits_open_diskfile(&fits, name, READONLY, &status) == FILE_NOT_OPENED)
        return aom_fail(error, EIO,
                        "cfitsio cannot open it as %s: /proc is not mounted, or too "
                        "many files are open",
                        name);
    if (status)
        return aom_fits_fail(status, 0, error);
    file->state = fits;
    bool more = true;
    for (int hdu = 0; more && !code; hdu++) {
        size_t end = 0;
        code = list_hdu(file, hdu, &end, error);
        if (!code)
            code = find_extension(&file->source, end, &more, error);
        if (!code && more)
            code = aom_fits_check_header(&file->source, end, hdu + 1, &claimed, error);
    }
    return code;
}

static void close_fits(aom_array_file *file)
{
    int status = 0;
    if (file->state)
        fits_close_file(file->state, &status);
}

const aom_format aom_format_fits = {
    .magic = "SIMPLE  =", .open = open_fits, .read = aom_fits_read, .close = close_fits};

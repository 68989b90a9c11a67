/* The pixels of one HDU. cfitsio delivers them as stored, and scaling and BLANK are applied here:
 * its own null checking turns infinities into nulls and subnormals into zeros. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array/array.h"
#include "array/bytes.h"
#include "array/convert.h"
#include "array/fits.h"
#include "base/error.h"
#include "base/memory.h"

/* Exported by cfitsio, but declared only in its private header. */
int fits_init_randoms(void);

const aom_fits_type aom_fits_types[] = {
    {BYTE_IMG, TBYTE, AOM_UINT8, AOM_INT8, "-128"},
    {SHORT_IMG, TSHORT, AOM_INT16, AOM_UINT16, "32768"},
    {LONG_IMG, TINT, AOM_INT32, AOM_UINT32, "2147483648"},
    {LONGLONG_IMG, TLONGLONG, AOM_INT64, AOM_UINT64, "9223372036854775808"},
    {FLOAT_IMG, TFLOAT, AOM_FLOAT32, AOM_FLOAT32, NULL},
    {DOUBLE_IMG, TDOUBLE, AOM_FLOAT64, AOM_FLOAT64, NULL},
    {0},
};

typedef struct encoding {
    const aom_fits_type *type;
    double scale, zero;
    bool tiled;
    bool has_blank;    /* the header has a value for undefined pixels */
    bool blank_column; /* each tile has its own */
    LONGLONG blank;
} encoding;

/* False, and no error, if the keyword is absent. */
static bool read_optional(fitsfile *fits, int datatype, const char *key, void *value, int *status)
{
    if (*status == 0 && fits_read_key(fits, datatype, key, value, NULL, status) == KEY_NO_EXIST) {
        *status = 0;
        return false;
    }
    return *status == 0;
}

static int read_encoding(fitsfile *fits, int hdu, encoding *how, aom_error *error)
{
    *how = (encoding){.type = aom_fits_types, .scale = 1};
    int status = 0, bitpix = 0, column, absent = 0;
    fits_movabs_hdu(fits, hdu + 1, NULL, &status);
    if (fits_get_img_type(fits, &bitpix, &status))
        return aom_fits_fail(status, hdu, error);
    while (how->type->bitpix && how->type->bitpix != bitpix)
        how->type++;
    if (!how->type->bitpix)
        return aom_fits_fail(BAD_BITPIX, hdu, error);
    how->tiled = fits_is_compressed_image(fits, &status);
    read_optional(fits, TDOUBLE, "BSCALE", &how->scale, &status);
    read_optional(fits, TDOUBLE, "BZERO", &how->zero, &status);
    if (how->tiled) {
        how->blank_column = fits_get_colnum(fits, CASEINSEN, "ZBLANK", &column, &absent) == 0;
        how->has_blank = read_optional(fits, TLONGLONG, "ZBLANK", &how->blank, &status);
    }
    if (!how->has_blank && (bitpix > 0 || how->tiled))
        how->has_blank = read_optional(fits, TLONGLONG, "BLANK", &how->blank, &status);
    if (status || how->scale == 0)
        return aom_fail(error, EINVAL,
                        "HDU %d is damaged: BSCALE, BZERO or BLANK is not a usable "
                        "number",
                        hdu);
    if (how->blank_column && bitpix > 0)
        return aom_fail(error, ENOTSUP,
                        "HDU %d has integer tiles with a ZBLANK column, which is "
                        "not supported; decompress it with funpack",
                        hdu);
    return 0;
}

/* In pieces, so that cfitsio swaps the bytes while they are still in the cache. */
static void read_plain(fitsfile *fits, const encoding *how, aom_array *array, int *status)
{
    enum {
        PIECE = 1 << 17
    };
    size_t count = aom_shape_count(&array->shape), size = aom_type_size(array->type);
    int any;
    for (size_t done = 0; done < count && *status == 0; done += PIECE)
        fits_read_img(fits, how->type->datatype, (LONGLONG)done + 1,
                      (LONGLONG)aom_min_size(PIECE, count - done), NULL,
                      (char *)array->data + done * size, &any, status);
}

/* `planes` of the slowest axis, from `first`. Unlike fits_read_img, this takes over three axes. */
static void read_planes(fitsfile *fits, const encoding *how, const aom_shape *shape, size_t first,
                        size_t planes, void *null, void *to, int *status)
{
    long low[AOM_MAX_AXES], high[AOM_MAX_AXES], step[AOM_MAX_AXES];
    for (int axis = 0; axis < shape->axes; axis++) {
        bool slowest = axis == shape->axes - 1;
        low[axis] = slowest ? (long)first + 1 : 1;
        high[axis] = (long)(slowest ? first + planes : shape->length[shape->axes - 1 - axis]);
        step[axis] = 1;
    }
    int any;
    if (*status == 0)
        fits_read_subset(fits, how->type->datatype, low, high, step, null, to, &any, status);
}

/* Quantised tiles need null checking to give NaN, and it spoils the tiles beside them that are
 * stored as floats. A second reading without it, a layer of tiles at a time, mends those. */
static void restore_special_values(fitsfile *fits, int hdu, const encoding *how, aom_array *array,
                                   int *status)
{
    /* Leaving the HDU drops cfitsio's cache of decoded tiles. */
    fits_movabs_hdu(fits, 1, NULL, status);
    fits_movabs_hdu(fits, hdu + 1, NULL, status);
    fits_set_bscale(fits, 1, 0, status);
    char key[FLEN_KEYWORD];
    snprintf(key, sizeof key, "ZTILE%d", array->shape.axes);
    size_t total = array->shape.length[0], size = aom_type_size(array->type);
    long depth = array->shape.axes == 1 ? (long)total : 1;
    read_optional(fits, TLONG, key, &depth, status);
    size_t layer = aom_min_size(depth > 0 ? (size_t)depth : 1, total);
    aom_array scratch = {.shape = array->shape};
    scratch.shape.length[0] = 1;
    size_t plane = aom_shape_count(&scratch.shape);
    scratch.shape.length[0] = layer;
    if (aom_array_create(array->type, &scratch.shape, &scratch, NULL))
        *status = MEMORY_ALLOCATION;
    void *raw = scratch.data;
    for (size_t first = 0; raw && first < total && *status == 0; first += layer) {
        size_t planes = aom_min_size(layer, total - first);
        read_planes(fits, how, &array->shape, first, planes, NULL, raw, status);
        for (size_t i = 0; i < planes * plane; i++) {
            int kind = size == 4 ? fpclassify(((float *)raw)[i]) : fpclassify(((double *)raw)[i]);
            char *pixel = (char *)array->data + (first * plane + i) * size;
            bool null = size == 4 ? isnan(*(float *)pixel) : isnan(*(double *)pixel);
            if (kind == FP_INFINITE || (!null && kind != FP_NORMAL))
                memcpy(pixel, (char *)raw + i * size, size);
        }
    }
    aom_array_free(&scratch);
}

static void read_tiled(fitsfile *fits, int hdu, const encoding *how, aom_array *array, int *status)
{
    /* Left to itself, cfitsio lets one thread use the dither table while another is filling it. */
    if (*status == 0)
        *status = fits_init_randoms();
    bool nulls = how->type->bitpix < 0 && (how->has_blank || how->blank_column);
    void *nan = array->type == AOM_FLOAT32 ? (void *)&(float){NAN} : (void *)&(double){NAN};
    read_planes(fits, how, &array->shape, 0, array->shape.length[0], nulls ? nan : NULL,
                array->data, status);
    if (nulls && *status == 0)
        restore_special_values(fits, hdu, how, array, status);
}

static bool is_blank(const aom_array *stored, const encoding *how, size_t i)
{
    switch (how->has_blank ? stored->type : AOM_FLOAT64) {
    case AOM_UINT8:
        return ((const uint8_t *)stored->data)[i] == how->blank;
    case AOM_INT16:
        return ((const int16_t *)stored->data)[i] == how->blank;
    case AOM_INT32:
        return ((const int32_t *)stored->data)[i] == how->blank;
    case AOM_INT64:
        return ((const int64_t *)stored->data)[i] == how->blank;
    default:
        return false;
    }
}

static bool is_unscaled(const encoding *how)
{
    return how->scale == 1 && how->zero == 0;
}

static bool is_shifted(const encoding *how)
{
    return how->scale == 1 && how->type->zero && how->zero == strtod(how->type->zero, NULL);
}

/* Integers stay integers unless they are scaled or a pixel is undefined. */
static int decode(aom_array *array, const encoding *how, aom_error *error)
{
    size_t count = aom_shape_count(&array->shape);
    bool blanks = false;
    for (size_t i = 0; how->has_blank && !blanks && i < count; i++)
        blanks = is_blank(array, how, i);
    if (!blanks && is_unscaled(how))
        return 0;
    if (!blanks && is_shifted(how)) {
        aom_flip_signs(array->data, aom_type_size(array->type), count);
        array->type = how->type->shifted;
        return 0;
    }
    aom_array stored = *array;
    int code = aom_array_convert(&stored, AOM_FLOAT64, array, error);
    double *values = array->data;
    for (size_t i = 0; !code && i < count; i++) {
        if (blanks && is_blank(&stored, how, i))
            values[i] = NAN;
        else if (stored.type == AOM_INT64) /* a double would lose the low bits before the shift */
            values[i] = (double)((long double)((int64_t *)stored.data)[i] * how->scale + how->zero);
        else
            values[i] = values[i] * how->scale + how->zero;
    }
    aom_array_free(&stored);
    return code;
}

/* One wrong bit spoils a whole tile, and the decoders rarely notice. Plain images are not checked:
 * programs edit their pixels and leave the old sum behind. */
static int check_tile_sum(fitsfile *fits, int hdu, aom_error *error)
{
    int status = 0, data = 0, whole = 0;
    if (fits_verify_chksum(fits, &data, &whole, &status))
        return aom_fits_fail(status, hdu, error);
    if (data < 0)
        return aom_fail(error, EINVAL,
                        "HDU %d is damaged: its tiles do not match DATASUM; copy it again", hdu);
    return 0;
}

int aom_fits_read(aom_array_file *file, const aom_image *image, aom_array *array, aom_error *error)
{
    fitsfile *fits = file->state;
    encoding how;
    int code = read_encoding(fits, image->hdu, &how, error);
    size_t bytes;
    if (!code)
        code =
            aom_array_bytes(is_unscaled(&how) || is_shifted(&how) ? how.type->stored : AOM_FLOAT64,
                            &image->shape, &bytes, error);
    if (!code && how.tiled)
        code = check_tile_sum(fits, image->hdu, error);
    if (!code)
        code = aom_array_create(how.type->stored, &image->shape, array, error);
    if (code)
        return code;
    int status = 0;
    fits_set_bscale(fits, 1, 0, &status);
    if (how.tiled)
        read_tiled(fits, image->hdu, &how, array, &status);
    else
        read_plain(fits, &how, array, &status);
    if (status == BAD_DATATYPE && how.tiled && how.type->bitpix == LONGLONG_IMG)
        return aom_fail(error, ENOTSUP,
                        "HDU %d has tiles of 64-bit integers, which this cfitsio cannot "
                        "decompress; save it uncompressed",
                        image->hdu);
    return status ? aom_fits_fail(status, image->hdu, error) : decode(array, &how, error);
}

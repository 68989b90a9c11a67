/* Reading .npy files. */
#include <stdlib.h>
#include <string.h>

#include "array/array.h"
#include "array/bytes.h"
#include "array/file.h"
#include "array/limits.h"
#include "array/npy.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct npy_file {
    aom_npy_header header;
    size_t start; /* of the data */
} npy_file;

static int read_header(aom_source *source, npy_file *npy, aom_error *error)
{
    unsigned char lead[12];
    int code = aom_source_read(source, 0, lead, sizeof lead, error);
    if (code)
        return code;
    if (lead[6] < 1 || lead[6] > 3 || lead[7] != 0)
        return aom_fail(error, ENOTSUP,
                        "is a .npy file of version %d.%d; only 1.0 to 3.0 are known", lead[6],
                        lead[7]);
    size_t offset = lead[6] == 1 ? 10 : 12, size = 0;
    for (size_t i = offset; i-- > 8;)
        size = size << 8 | lead[i];
    if (size > AOM_MAX_NPY_HEADER)
        return aom_fail(error, EFBIG, "the .npy header claims %zu bytes; the limit is %d", size,
                        AOM_MAX_NPY_HEADER);
    npy->start = offset + size;
    code = aom_source_require(source, npy->start, error);
    if (code)
        return code;
    char *text = malloc(size + 1);
    if (!text)
        return aom_fail_memory(error);
    code = aom_source_read(source, offset, text, size, error);
    if (!code)
        code = aom_npy_parse(text, size, &npy->header, error);
    free(text);
    return code;
}

static int open_npy(aom_array_file *file, aom_error *error)
{
    npy_file *npy = file->state = calloc(1, sizeof *npy);
    if (!npy)
        return aom_fail_memory(error);
    size_t bytes = 0;
    int code = read_header(&file->source, npy, error);
    if (!code)
        code = aom_array_bytes(npy->header.type, &npy->header.shape, &bytes, error);
    if (!code)
        code = aom_source_require(&file->source, npy->start + bytes, error);
    if (!code)
        code = aom_source_expand(&file->source, npy->start + bytes + 1, error);
    if (code)
        return code;
    if (file->source.size > npy->start + bytes)
        return aom_fail(error, EINVAL,
                        "%s%zu bytes follow the array: the header is wrong, or several arrays were "
                        "saved together; save one array to a file",
                        file->source.gunzip ? "at least " : "",
                        file->source.size - npy->start - bytes);
    return aom_array_file_add(file, &(aom_image){.hdu = -1, .shape = npy->header.shape}, error);
}

/* In Fortran order the file is one plane after another, a plane for each index of the last axis.
 * A tile is the same stretch of several planes. */
typedef struct tile {
    size_t first_plane, planes;
    size_t first, count; /* within each plane */
    char *data;
} tile;

/* Where the row that crosses every plane at `index` starts in C order. */
static size_t row_start(const aom_shape *shape, size_t index)
{
    size_t row = 0;
    for (int axis = 0; axis < shape->axes - 1; axis++) {
        row = row * shape->length[axis] + index % shape->length[axis];
        index /= shape->length[axis];
    }
    return row * shape->length[shape->axes - 1];
}

#define GATHER(size)                                                                               \
    for (size_t plane = 0; plane < part->planes; plane++)                                          \
    memcpy(to + plane * (size), part->data + (plane * part->count + i) * (size), size)

static void place_tile(const tile *part, aom_array *array)
{
    size_t size = aom_type_size(array->type);
    for (size_t i = 0; i < part->count; i++) {
        char *to = (char *)array->data +
                   (row_start(&array->shape, part->first + i) + part->first_plane) * size;
        /* A constant size makes each copy one instruction. */
        if (size == 4)
            GATHER(4);
        else if (size == 8)
            GATHER(8);
        else
            GATHER(size);
    }
}

static int read_tile(const aom_source *source, size_t start, size_t plane_size, size_t size,
                     const tile *part, aom_error *error)
{
    size_t offset = start + (part->first_plane * plane_size + part->first) * size;
    size_t stretch = part->count * size;
    if (part->count == plane_size)
        return aom_source_read(source, offset, part->data, part->planes * stretch, error);
    int code = 0;
    for (size_t plane = 0; plane < part->planes && !code; plane++)
        code = aom_source_read(source, offset + plane * plane_size * size,
                               part->data + plane * stretch, stretch, error);
    return code;
}

/* Tile by tile, so that the array is never in memory twice. */
static int read_fortran(const aom_source *source, size_t start, aom_array *array, aom_error *error)
{
    /* Not a power of two, which would put a tile's column in one set of the cache. */
    enum {
        STRETCH = 4000,
        TILE = 64 * STRETCH
    };
    size_t size = aom_type_size(array->type), planes = array->shape.length[array->shape.axes - 1];
    size_t plane_size = aom_shape_count(&array->shape) / planes;
    size_t depth = TILE / aom_min_size(STRETCH, plane_size);
    tile part = {.data = malloc(TILE * size)};
    if (!part.data)
        return aom_fail_memory(error);
    int code = 0;
    for (part.first = 0; part.first < plane_size && !code; part.first += STRETCH)
        for (part.first_plane = 0; part.first_plane < planes && !code; part.first_plane += depth) {
            part.count = aom_min_size(STRETCH, plane_size - part.first);
            part.planes = aom_min_size(depth, planes - part.first_plane);
            code = read_tile(source, start, plane_size, size, &part, error);
            if (!code)
                place_tile(&part, array);
        }
    free(part.data);
    return code;
}

static int read_npy(aom_array_file *file, const aom_image *image, aom_array *array,
                    aom_error *error)
{
    const npy_file *npy = file->state;
    int code = aom_array_create(npy->header.type, &image->shape, array, error);
    if (code)
        return code;
    size_t count = aom_shape_count(&array->shape), size = aom_type_size(array->type);
    code = npy->header.fortran
               ? read_fortran(&file->source, npy->start, array, error)
               : aom_source_read(&file->source, npy->start, array->data, count * size, error);
    if (code)
        return code;
    if (npy->header.swapped)
        aom_swap_bytes(array->data, size, count);
    uint8_t *bytes = array->data;
    for (size_t i = 0; npy->header.boolean && i < count; i++)
        bytes[i] = bytes[i] != 0;
    return 0;
}

static void close_npy(aom_array_file *file)
{
    free(file->state);
}

const aom_format aom_format_npy = {
    .magic = AOM_NPY_MAGIC, .open = open_npy, .read = read_npy, .close = close_npy};

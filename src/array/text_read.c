/* Reading text files: once to check them and learn the shape, and again for the values. */
#include <stdlib.h>

#include "array/file.h"
#include "array/settled.h"
#include "array/text.h"
#include "array/text_table.h"
#include "base/error.h"

static int survey(aom_source *source, aom_text_layout *layout, aom_shape *shape, aom_error *error)
{
    if (source->size > AOM_MAX_ARRAY_BYTES)
        return aom_fail(error, EFBIG,
                        "is neither FITS nor .npy, and larger than the limit of %zu GiB for text",
                        AOM_MAX_ARRAY_BYTES >> 30);
    aom_lines lines = {.source = source};
    int code = aom_text_find_layout(&lines, layout, error);
    if (!code)
        code = aom_text_read_table(&lines, layout, shape, NULL, error);
    aom_lines_free(&lines);
    return code;
}

static int read_values(aom_source *source, const aom_text_layout *layout, aom_shape shape,
                       aom_array *array, aom_error *error)
{
    aom_lines lines = {.source = source};
    int code = aom_array_create(AOM_FLOAT64, &shape, array, error);
    if (!code)
        code = aom_text_read_table(&lines, layout, &shape, array, error);
    aom_lines_free(&lines);
    return code;
}

int aom_text_parse(const void *bytes, size_t size, aom_array *array, aom_error *error)
{
    *array = (aom_array){0};
    aom_source source = {.fd = -1, .bytes = bytes, .size = size};
    aom_text_layout layout;
    aom_shape shape = {0};
    int code = survey(&source, &layout, &shape, error);
    if (!code)
        code = read_values(&source, &layout, shape, array, error);
    if (code)
        aom_array_free(array);
    return code;
}

static int open_text(aom_array_file *file, aom_error *error)
{
    aom_text_layout *layout = file->state = malloc(sizeof *layout);
    if (!layout)
        return aom_fail_memory(error);
    aom_image image = {.hdu = -1};
    int code = aom_source_require_settled(&file->source, error);
    if (!code)
        code = survey(&file->source, layout, &image.shape, error);
    return code ? code : aom_array_file_add(file, &image, error);
}

static int read_text(aom_array_file *file, const aom_image *image, aom_array *array,
                     aom_error *error)
{
    return read_values(&file->source, file->state, image->shape, array, error);
}

static void close_text(aom_array_file *file)
{
    free(file->state);
}

const aom_format aom_format_text = {
    .magic = "", .open = open_text, .read = read_text, .close = close_text};

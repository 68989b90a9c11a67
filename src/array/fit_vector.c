/* The image of a file that has one value for each input, or for each output. */
#include "array/file.h"
#include "array/fit.h"
#include "array/shape.h"
#include "base/error.h"

static int no_fit(const aom_image *images, size_t count, const aom_side *side, aom_error *error)
{
    bool transposed = false;
    for (size_t i = 0; i < count; i++)
        transposed |= aom_shape_count(&images[i].shape) == aom_shape_count(&side->shape);
    return aom_fail(error, EINVAL, "%s %s fit %s of shape %s%s",
                    aom_images_format(images, count).text, count > 1 ? "do not" : "does not",
                    side->label[0] ? side->label : "a vector", aom_shape_format(&side->shape).text,
                    transposed ? "; the sizes agree but the grid is transposed, so swap the axes"
                               : "");
}

int aom_vector_fit(const aom_shape *shape, const aom_side *side, aom_error *error)
{
    if (side->shape.axes == 0 || aom_shape_fits(shape, &side->shape))
        return 0;
    return no_fit(&(aom_image){.hdu = -1, .shape = *shape}, 1, side, error);
}

/* Leaves the image first in the file's list. Two that are equally good are never guessed between.
 */
static int choose(const char *path, aom_array_file *file, const aom_side *side, aom_error *error)
{
    size_t most = aom_shape_count(&aom_array_file_largest(file)->shape), kept = 0;
    for (size_t i = 0; i < file->count; i++) {
        const aom_shape *shape = &file->images[i].shape;
        if (side->shape.axes > 0 ? aom_shape_fits(shape, &side->shape)
                                 : aom_shape_count(shape) == most)
            file->images[kept++] = file->images[i];
    }
    if (kept == 0)
        return no_fit(file->images, file->count, side, error);
    if (kept > 1)
        return aom_fail(error, EINVAL, "several images fit: %s; name one, as in \"%s[%d]\"",
                        aom_images_format(file->images, kept).text, path, file->images[0].hdu);
    return 0;
}

int aom_vector_load(const char *path, const aom_side *side, aom_array *array, int *hdu,
                    aom_error *error)
{
    *array = (aom_array){0};
    aom_array_file file;
    int code = aom_array_file_open(path, &file, error);
    if (!code)
        code = choose(path, &file, side, error);
    if (!code)
        code = aom_array_file_read_finite(&file, &file.images[0], AOM_FLOAT64, array, error);
    if (!code && hdu)
        *hdu = file.images[0].hdu;
    aom_array_file_close(&file);
    return code ? aom_fail_within(error, code, "%s", path) : 0;
}

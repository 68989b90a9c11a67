#include "array/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "array/array.h"
#include "array/convert.h"
#include "array/shape.h"
#include "base/error.h"
#include "base/memory.h"

/* Text comes last, since it may start with anything. */
static const aom_format *const formats[] = {&aom_format_fits, &aom_format_npy, &aom_format_text};

static const char *const foreign_formats[][2] = {
    {"PK\3\4", "a zip, .npz or .xlsx archive; save one array with numpy.save, or as CSV"},
    {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
    {"\x89HDF", "an HDF5 file; save one array as FITS or .npy"},
    {"MATLAB 5.0", "a MATLAB file; save one array with fitswrite"},
    {"MATLAB 7.3", "a MATLAB file; save one array with fitswrite"},
    {"BZh9", "compressed with bzip2; decompress it first"},
    {"\3757zXZ", "compressed with xz; decompress it first"},
};

aom_images_text aom_images_format(const aom_image *images, size_t count)
{
    aom_images_text out = {""};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const aom_image *image = &images[i];
        char *end = out.text + used;
        size_t room = sizeof out.text - used;
        aom_shape_text shape = aom_shape_format(&image->shape);
        int length = image->hdu < 0 ? snprintf(end, room, "shape %s", shape.text)
                                    : snprintf(end, room, "%sHDU %d %s%s%s", i > 0 ? ", " : "",
                                               image->hdu, image->name, image->name[0] ? " " : "",
                                               image->shape.axes > 0 ? shape.text : "(no image)");
        if ((size_t)length + sizeof " and 65536 more" > room) {
            snprintf(end, room, " and %zu more", count - i);
            break;
        }
        used += (size_t)length;
    }
    return out;
}

int aom_array_file_add(aom_array_file *file, const aom_image *image, aom_error *error)
{
    /* The capacity is the least power of two that holds the count. */
    if ((file->count & (file->count - 1)) == 0) {
        aom_image *grown =
            realloc(file->images, (file->count ? 2 * file->count : 1) * sizeof *grown);
        if (!grown)
            return aom_fail_memory(error);
        file->images = grown;
    }
    file->images[file->count++] = *image;
    return 0;
}

/* Cuts "[HDU]" off the path and returns what was in the brackets, unless a file has that name. */
static const char *cut_selector(char *path)
{
    struct stat status;
    size_t length = strlen(path);
    char *bracket = strrchr(path, '[');
    if (!bracket || bracket == path || path[length - 1] != ']' || strchr(bracket, '/') ||
        lstat(path, &status) == 0)
        return NULL;
    *bracket = path[length - 1] = '\0';
    return bracket + 1;
}

static bool is_selected(const aom_image *image, const char *selector)
{
    if (!selector[0])
        return false;
    if (!selector[strspn(selector, "0123456789")])
        return strtol(selector, NULL, 10) == image->hdu;
    return strcasecmp(selector, image->name) == 0 ||
           (image->hdu == 0 && strcasecmp(selector, "PRIMARY") == 0);
}

static int keep_selected(aom_array_file *file, const char *selector, aom_error *error)
{
    if (file->images[0].hdu < 0)
        return aom_fail(error, EINVAL, "only FITS files have HDUs; leave out \"[%s]\"", selector);
    size_t matches = 0, match = 0;
    for (size_t i = 0; i < file->count; i++)
        if (is_selected(&file->images[i], selector)) {
            matches++;
            match = i;
        }
    const char *problem = matches == 0  ? "there is no such HDU"
                          : matches > 1 ? "several HDUs have that name, so give a number"
                          : file->images[match].shape.axes == 0 ? "that HDU holds no image"
                                                                : NULL;
    if (problem)
        return aom_fail(error, EINVAL, "%s; the file has %s", problem,
                        aom_images_format(file->images, file->count).text);
    file->images[0] = file->images[match];
    file->count = 1;
    return 0;
}

static int keep_images(aom_array_file *file, aom_error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < file->count; i++)
        if (file->images[i].shape.axes > 0)
            file->images[kept++] = file->images[i];
    file->count = kept;
    return kept > 0 ? 0 : aom_fail(error, EINVAL, "holds no image, only tables or empty HDUs");
}

static int open_format(aom_array_file *file, aom_error *error)
{
    char start[16] = "";
    int code = aom_source_expand(&file->source, sizeof start, error);
    size_t size = aom_min_size(sizeof start, file->source.size);
    if (!code)
        code = size > 0 ? aom_source_read(&file->source, 0, start, size, error)
                        : aom_fail(error, EINVAL, "the file is empty");
    if (code)
        return code;
    for (size_t i = 0; i < sizeof foreign_formats / sizeof foreign_formats[0]; i++)
        if (memcmp(start, foreign_formats[i][0], strlen(foreign_formats[i][0])) == 0)
            return aom_fail(error, EINVAL, "is %s", foreign_formats[i][1]);
    const aom_format *const *format = formats;
    while (memcmp(start, (*format)->magic, aom_min_size(size, strlen((*format)->magic))) != 0)
        format++;
    file->format = *format;
    code = file->format->open(file, error);
    /* A change explains a failure better than that failure's own message does. */
    int changed = aom_source_check_unchanged(&file->source, error);
    return changed ? changed : code;
}

int aom_array_file_open(const char *path, aom_array_file *file, aom_error *error)
{
    *file = (aom_array_file){.source.fd = -1};
    char name[PATH_MAX];
    if ((size_t)snprintf(name, sizeof name, "%s", path) >= sizeof name)
        return aom_fail_system(error, ENAMETOOLONG, "cannot open");
    const char *selector = cut_selector(name);
    int code = aom_source_open(name, &file->source, error);
    if (!code)
        code = open_format(file, error);
    if (!code)
        code = selector && file->count > 0 ? keep_selected(file, selector, error)
                                           : keep_images(file, error);
    if (code)
        aom_array_file_close(file);
    return code;
}

void aom_array_file_close(aom_array_file *file)
{
    if (file->format)
        file->format->close(file);
    aom_source_close(&file->source);
    free(file->images);
    *file = (aom_array_file){.source.fd = -1};
}

int aom_array_file_read(aom_array_file *file, const aom_image *image, aom_array *array,
                        aom_error *error)
{
    *array = (aom_array){0};
    int code = file->format->read(file, image, array, error);
    int changed = aom_source_check_unchanged(&file->source, error);
    if (code || changed)
        aom_array_free(array);
    return changed ? changed : code;
}

int aom_array_file_read_finite(aom_array_file *file, const aom_image *image, aom_type type,
                               aom_array *array, aom_error *error)
{
    *array = (aom_array){0};
    /* A file of bytes may be within the limit, and its conversion beyond it. */
    size_t bytes;
    int code = aom_array_bytes(type, &image->shape, &bytes, error);
    if (!code)
        code = aom_array_file_read(file, image, array, error);
    if (code)
        return code;
    code = aom_array_retype(array, type, error);
    if (!code && (code = aom_array_check_finite(array, error)) != 0 && image->blank && error)
        aom_error_set(error, code, "%s; BLANK pixels are read as NaN, so give them a value",
                      error->message);
    if (code)
        aom_array_free(array);
    return code && image->hdu > 0 ? aom_fail_within(error, code, "HDU %d", image->hdu) : code;
}

const aom_image *aom_array_file_largest(const aom_array_file *file)
{
    const aom_image *largest = &file->images[0];
    for (size_t i = 1; i < file->count; i++)
        if (aom_shape_count(&file->images[i].shape) > aom_shape_count(&largest->shape))
            largest = &file->images[i];
    return largest;
}

int aom_array_load(const char *path, aom_array *array, int *hdu, aom_error *error)
{
    *array = (aom_array){0};
    aom_array_file file;
    int code = aom_array_file_open(path, &file, error);
    if (code)
        return aom_fail_within(error, code, "%s", path);
    const aom_image *image = aom_array_file_largest(&file);
    if (hdu)
        *hdu = image->hdu;
    code = aom_array_file_read(&file, image, array, error);
    aom_array_file_close(&file);
    return code ? aom_fail_within(error, code, "%s", path) : 0;
}

#include "loop/recipe/ingredient.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <zlib.h>

#include "array/convert.h"
#include "array/io.h"
#include "array/shape.h"
#include "base/clock.h"
#include "base/error.h"
#include "stream/inspect.h"

#define WORTH_STASHING ((size_t)4 << 20)
#define READ_PATIENCE (100 * AOM_MS)

static size_t bytes_of(const aom_array *array)
{
    return aom_shape_count(&array->shape) * aom_type_size(array->type);
}

static uint32_t crc_of(const void *data, size_t bytes)
{
    return (uint32_t)crc32_z(0, data, bytes);
}

static int check_float_range(const aom_array *array, aom_error *error)
{
    aom_array rounded;
    int code = aom_array_convert(array, AOM_FLOAT32, &rounded, error);
    aom_array_free(&rounded);
    return code;
}

int aom_ingredient_adopt(aom_array *array, int hdu, aom_ingredient **ingredient, aom_error *error)
{
    int code = array->type == AOM_FLOAT64 ? check_float_range(array, error) : 0;
    *ingredient = code == 0 ? malloc(sizeof **ingredient) : NULL;
    if (!*ingredient) {
        aom_array_free(array);
        return code != 0 ? code : aom_fail_memory(error);
    }
    **ingredient = (aom_ingredient){.holders = 1,
                                    .array = *array,
                                    .crc = crc_of(array->data, bytes_of(array)),
                                    .hdu = hdu,
                                    .stash = -1};
    *array = (aom_array){0};
    return 0;
}

static int check_and_adopt(aom_array *array, aom_ingredient **ingredient, aom_error *error)
{
    int code = aom_array_check_finite(array, error);
    if (code == 0)
        code = aom_ingredient_adopt(array, -1, ingredient, error);
    aom_array_free(array);
    return code;
}

int aom_ingredient_copy(aom_array_key key, const aom_array *array, aom_ingredient **ingredient,
                        aom_error *error)
{
    aom_array copy;
    int code = aom_array_convert(array, aom_key_type(key), &copy, error);
    return code != 0 ? code : check_and_adopt(&copy, ingredient, error);
}

aom_stamp aom_stamp_of(const aom_stream *stream)
{
    aom_stream_status status = aom_stream_inspect(stream);
    return (aom_stamp){
        aom_stream_describe(stream)->inode, status.cnt0,
        (int64_t)((uint64_t)status.created.tv_sec * AOM_SECOND + (uint64_t)status.created.tv_nsec)};
}

bool aom_stamp_equal(const aom_stamp *a, const aom_stamp *b)
{
    return a->inode == b->inode && a->count == b->count && a->created == b->created;
}

static bool is_all_zeros(const aom_array *array)
{
    const char *bytes = array->data;
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, bytes_of(array) - 1) == 0;
}

static int read_stream(const aom_stream *stream, aom_array *array, aom_stamp *stamp,
                       aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    *stamp = aom_stamp_of(stream);
    int code = aom_array_create(info->type, &info->frame_shape, array, error);
    if (code == 0)
        code = aom_stream_read(stream, array->data, &stamp->count, READ_PATIENCE, error);
    /* Between its creation and its first write, a stream holds zeros that nobody meant. */
    if (code == 0 && stamp->count == 0 && is_all_zeros(array))
        code = aom_fail(error, ENODATA, "stream \"%s\" has not been written yet", info->name);
    return code;
}

int aom_ingredient_follow(aom_array_key key, const char *directory, const char *name,
                          aom_ingredient **ingredient, aom_error *error)
{
    aom_stream *stream = NULL;
    aom_array array = {0};
    aom_stamp stamp = {0};
    int code = aom_stream_open_read_only(directory, name, &stream, error);
    if (code == 0)
        code = read_stream(stream, &array, &stamp, error);
    aom_stream_close(stream);
    if (code != 0) {
        aom_array_free(&array);
        return code;
    }
    code = aom_array_retype(&array, aom_key_type(key), error);
    if (code == 0)
        code = check_and_adopt(&array, ingredient, error);
    if (code != 0)
        return aom_fail_within(error, code, "stream \"%s\"", name);
    (*ingredient)->stamp = stamp;
    return 0;
}

bool aom_ingredient_equal(const aom_ingredient *a, const aom_ingredient *b)
{
    return a->array.data && b->array.data && a->crc == b->crc &&
           aom_shape_equal(&a->array.shape, &b->array.shape) &&
           memcmp(a->array.data, b->array.data, bytes_of(&a->array)) == 0;
}

/* A rollback's convenience must not take the room that the next such matrix needs to be stored. */
static bool has_room_twice(int file, size_t bytes)
{
    struct statvfs disk;
    return fstatvfs(file, &disk) == 0 && disk.f_bavail * disk.f_frsize / 2 > bytes;
}

void aom_ingredient_stash(aom_ingredient *ingredient, const char *folder)
{
    aom_array *array = &ingredient->array;
    const char *folders[] = {folder, getenv("TMPDIR"), "/var/tmp"};
    for (size_t i = 0; i < 3 && array->data && bytes_of(array) > WORTH_STASHING; i++) {
        int file = folders[i] ? open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
        if (file >= 0 && has_room_twice(file, bytes_of(array)) &&
            aom_write_all(file, array->data, bytes_of(array), NULL) == 0) {
            ingredient->stash = file;
            free(array->data);
            array->data = NULL;
        } else if (file >= 0) {
            close(file);
        }
    }
}

int aom_ingredient_fetch(aom_ingredient *ingredient, aom_error *error)
{
    if (ingredient->stash < 0)
        return 0;
    aom_source file = {.fd = ingredient->stash, .size = bytes_of(&ingredient->array)};
    void *data = malloc(file.size);
    int code = data ? aom_source_read(&file, 0, data, file.size, error) : aom_fail_memory(error);
    if (code == 0 && crc_of(data, file.size) != ingredient->crc)
        code = aom_fail(error, EIO, "its checksum has changed");
    if (code != 0) {
        free(data);
        return aom_fail_within(error, code, "cannot read the earlier matrix back from the disk");
    }
    ingredient->array.data = data;
    close(ingredient->stash);
    ingredient->stash = -1;
    return 0;
}

aom_ingredient *aom_ingredient_hold(aom_ingredient *ingredient)
{
    if (ingredient)
        ingredient->holders++;
    return ingredient;
}

void aom_ingredient_drop(aom_ingredient *ingredient)
{
    if (!ingredient || --ingredient->holders > 0)
        return;
    if (ingredient->stash >= 0)
        close(ingredient->stash);
    aom_array_free(&ingredient->array);
    free(ingredient);
}

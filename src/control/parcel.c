#include "control/parcel.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/array.h"
#include "array/io.h"
#include "array/json.h"
#include "array/shape.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/room.h"

#define SEALS (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW)

static int fill_and_seal(int descriptor, const void *data, size_t bytes)
{
    int code = aom_write_all(descriptor, data, bytes, NULL);
    if (code != 0)
        return code;
    return fcntl(descriptor, F_ADD_SEALS, SEALS | F_SEAL_SEAL) == 0 ? 0 : errno;
}

int aom_parcel_pack(const aom_array *array, json_t *label, int *descriptor, aom_error *error)
{
    size_t bytes = 0;
    int code = aom_array_require_real(array, error);
    if (code == 0)
        code = aom_array_bytes(array->type, &array->shape, &bytes, error);
    if (code != 0)
        return code;
    if (json_object_set_new(label, "type", json_string(aom_type_name(array->type))) != 0 ||
        json_object_set_new(label, "shape", aom_shape_to_json(&array->shape)) != 0)
        return aom_fail_memory(error);
    *descriptor = memfd_create("aomatmul-array", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    code = *descriptor < 0 ? errno : fill_and_seal(*descriptor, array->data, bytes);
    if (code == 0)
        return 0;
    if (*descriptor >= 0)
        close(*descriptor);
    return aom_fail_system(error, code, "cannot put %zu bytes into a memfd", bytes);
}

static int read_label(const json_t *label, aom_array *array, size_t *bytes, aom_error *error)
{
    const char *type = json_string_value(json_object_get(label, "type"));
    int code = aom_type_from_name(type ? type : "", &array->type, error);
    if (code == 0)
        code = aom_shape_from_json(json_object_get(label, "shape"), &array->shape, error);
    return code != 0 ? code : aom_array_bytes(array->type, &array->shape, bytes, error);
}

/* Its receiver makes a copy in float32 at least, and reading a memfd's holes fills them. */
static int check_room(const aom_array *array, const struct stat *file, aom_error *error)
{
    size_t size = (size_t)file->st_size, filled = aom_min_size((size_t)file->st_blocks * 512, size);
    size_t needed = aom_shape_count(&array->shape) * sizeof(float) + size - filled;
    size_t available = aom_room_of_host();
    if (needed <= available)
        return 0;
    return aom_fail(error, ENOMEM, "%s of shape %s needs %zu MiB of memory, and the host has %zu",
                    aom_type_name(array->type), aom_shape_format(&array->shape).text, needed >> 20,
                    available >> 20);
}

int aom_parcel_open(const json_t *label, int descriptor, aom_array *array, aom_error *error)
{
    *array = (aom_array){0};
    size_t bytes = 0;
    int code = read_label(label, array, &bytes, error);
    if (code != 0)
        return code;
    struct stat file;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS || fstat(descriptor, &file) != 0)
        return aom_fail(error, EINVAL,
                        "an array must come as a memfd that is sealed against writing, shrinking "
                        "and growing");
    if ((size_t)file.st_size != bytes)
        return aom_fail(error, EINVAL, "%s of shape %s takes %zu bytes, but the memfd has %zu",
                        aom_type_name(array->type), aom_shape_format(&array->shape).text, bytes,
                        (size_t)file.st_size);
    code = check_room(array, &file, error);
    if (code != 0)
        return code;
    void *data = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return aom_fail_system(error, errno, "cannot map an array of %zu bytes", bytes);
    array->data = data;
    return 0;
}

void aom_parcel_close(aom_array *array)
{
    size_t bytes = 0;
    if (array->data && aom_array_bytes(array->type, &array->shape, &bytes, NULL) == 0)
        munmap(array->data, bytes);
    *array = (aom_array){0};
}

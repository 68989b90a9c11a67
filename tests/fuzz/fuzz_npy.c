/* .npy files, plain and gzipped. */
#include <stdlib.h>
#include <string.h>

#include "array/npy.h"
#include "array/shape.h"
#include "fuzz/arrays.h"

enum {
    MAGIC_BYTES = 6,
    SHORTEST = 12
};

static bool is_npy(const char *data, size_t size)
{
    return size >= SHORTEST && memcmp(data, AOM_NPY_MAGIC, MAGIC_BYTES) == 0;
}

static size_t dictionary_start(const char *data)
{
    return data[MAGIC_BYTES] == 1 ? 10 : 12;
}

static size_t fortran_place(const aom_shape *shape, size_t index)
{
    size_t place = 0;
    for (int axis = shape->axes - 1; axis >= 0; axis--) {
        place = place * shape->length[axis] + index % shape->length[axis];
        index /= shape->length[axis];
    }
    return place;
}

/* Byte by byte, against the file. */
static void check_elements(const char *data, size_t size, const aom_array *array)
{
    aom_error error;
    aom_npy_header header;
    size_t width = aom_type_size(array->type), count = aom_shape_count(&array->shape);
    size_t from = dictionary_start(data), length = 0;
    memcpy(&length, data + 8, from - 8);
    require(from + length + count * width == size);
    require_ok(aom_npy_parse(data + from, length, &header, &error));
    require(header.type == array->type && aom_shape_equal(&header.shape, &array->shape));
    require(header.fortran == (memmem(data + from, length, "True", 4) != NULL));
    require(header.swapped == (memchr(data + from, '>', length) != NULL));
    for (size_t i = 0; i < count; i++) {
        size_t place = header.fortran ? fortran_place(&array->shape, i) : i;
        const char *stored = data + from + length + place * width;
        for (size_t k = 0; k < width; k++) {
            char byte = stored[header.swapped ? width - 1 - k : k];
            require(((char *)array->data)[i * width + k] == (header.boolean ? byte != 0 : byte));
        }
    }
}

static bool attempt(const char *data, size_t size)
{
    if (!is_npy(data, size))
        return false;
    /* A file's header is copied with a byte to spare, which would hide a read past its end. */
    aom_error error = {0};
    size_t from = dictionary_start(data);
    int code = aom_npy_parse(data + from, size - from, &(aom_npy_header){0}, &error);
    if (code != 0)
        require_refusal(code, &error, "");

    aom_array array;
    bool accepted = load_bytes(data, size, &array);
    require_gzip_loads_as(data, size, &array);
    if (accepted) {
        check_elements(data, size, &array);
        require_round_trip(&array, ".npy");
        require_loads_as(data, size - 1, &(aom_array){0});
    }
    aom_array_free(&array);
    return accepted;
}

/* Mostly, the header's length and the file's are then made to agree with the dictionary. */
static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    size = fuzz_mutate(data, size, room);
    if (!is_npy(data, size) || fuzz_below(seed, 4) == 0)
        return size;
    size_t from = dictionary_start(data);
    const char *end = memchr(data + from, '\n', size - from);
    size_t length = end ? (size_t)(end + 1 - data) - from : size - from;
    memcpy(data + 8, &length, from - 8);
    aom_npy_header header;
    if (aom_npy_parse(data + from, length, &header, NULL) != 0 ||
        aom_shape_count(&header.shape) > (room - from - length) / aom_type_size(header.type))
        return size;
    size_t whole = from + length + aom_shape_count(&header.shape) * aom_type_size(header.type);
    for (; size < whole; size++)
        data[size] = (char)fuzz_below(seed, 256);
    return whole;
}

/* What NumPy writes and this project does not. */
static void sow_foreign(fuzz_bed *bed, char version, const char *dictionary, size_t bytes)
{
    char *file = calloc(target.most_bytes, 1);
    require(file);
    *stpcpy(file, AOM_NPY_MAGIC) = version;
    file[8] = (char)strlen(dictionary);
    char *end = stpcpy(file + dictionary_start(file), dictionary);
    for (size_t i = 0; i < bytes; i++)
        *end++ = (char)(i % 251);
    fuzz_sow(bed, file, (size_t)(end - file));
    free(file);
}

static void sow(fuzz_bed *bed)
{
    sow_arrays(bed, ".npy");
    sow_foreign(bed, 2, "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3, 2), }\n", 48);
    sow_foreign(bed, 3, "{\"shape\":(3L,2L),\"descr\":\"=i8\",\"fortran_order\":True}\n", 48);
    sow_foreign(bed, 1, "{'descr': '|b1', 'fortran_order': False, 'shape': ()}\n", 1);
    sow_foreign(bed, 1, "{'descr': '|u1', 'fortran_order': True, 'shape': (4001, 2)}\n", 8002);
    fuzz_sow_words(bed, (const char *[]){"True", "False", "'descr'", "'shape'", "'fortran_order'",
                                         "1, ", "0, ", "4294967296", "18446744073709551616",
                                         "'<c8'", "'>f2'", "'|O'", "'<M8'", "'|V4'", "[(", NULL});
}

const fuzz_target target = {
    .most_bytes = 8192, .brief_runs = 15000, .sow = sow, .mutate = mutate, .attempt = attempt};

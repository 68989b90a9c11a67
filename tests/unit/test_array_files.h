/* Array files made byte by byte, without the code under test. */
#ifndef TESTS_UNIT_TEST_ARRAY_FILES_H
#define TESTS_UNIT_TEST_ARRAY_FILES_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "array/shape.h"
#include "support/testing.h"

#define SHAPE(...) ((aom_shape){sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), {__VA_ARGS__}})
#define assert_shape(shape, expected) assert_string_equal(aom_shape_format(&(shape)).text, expected)

static inline void put_values(FILE *file, const void *values, size_t size, size_t count, bool big)
{
    bool reverse = big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[8];
        memcpy(bytes, (const char *)values + i * size, size);
        for (size_t byte = 0; byte < size; byte++)
            fputc(bytes[reverse ? size - 1 - byte : byte], file);
    }
}

static inline void pad_block(FILE *file, int filler)
{
    for (long at = ftell(file); at % 2880 != 0; at++)
        fputc(filler, file);
}

/* "KEY=value KEY=value". */
static inline void put_cards(FILE *file, const char *cards)
{
    char key[16], value[32];
    for (int used; sscanf(cards, " %8[^=]=%31s%n", key, value, &used) == 2; cards += used)
        fprintf(file, value[0] == '\'' ? "%-8s= %-20s%50s" : "%-8s= %20s%50s", key, value, "");
}

/* A whole HDU from its cards, at the end of the file. */
static inline void append_hdu(const char *path, const char *cards, const void *values, size_t size,
                              size_t count)
{
    FILE *file = fopen(path, "ab");
    assert_non_null(file);
    put_cards(file, cards);
    fputs("END", file);
    pad_block(file, ' ');
    put_values(file, values, size, count, true);
    pad_block(file, 0);
    assert_int_equal(fclose(file), 0);
}

/* The primary HDU if there is no file yet, otherwise an extension. Without values, only a header.
 */
static inline void append_image(const char *path, int bitpix, aom_shape shape, const char *extra,
                                const void *values)
{
    FILE *existing = fopen(path, "rb");
    bool primary = !existing;
    if (existing)
        fclose(existing);
    char cards[1024];
    size_t used = (size_t)snprintf(cards, sizeof cards, "%s BITPIX=%d NAXIS=%d",
                                   primary ? "SIMPLE=T" : "XTENSION='IMAGE'", bitpix, shape.axes);
    for (int axis = 1; axis <= shape.axes; axis++)
        used += (size_t)snprintf(cards + used, sizeof cards - used, " NAXIS%d=%zu", axis,
                                 shape.length[shape.axes - axis]);
    snprintf(cards + used, sizeof cards - used, " %s %s", primary ? "" : "PCOUNT=0 GCOUNT=1",
             extra);
    append_hdu(path, cards, values, (size_t)abs(bitpix) / 8, values ? aom_shape_count(&shape) : 0);
}

static inline void write_image(const char *path, int bitpix, aom_shape shape, const char *extra,
                               const void *values)
{
    remove(path);
    append_image(path, bitpix, shape, extra, values);
}

/* The data is big-endian if the header has a '>'. */
static inline void write_npy(const char *path, int version, const char *header, const void *values,
                             size_t size, size_t count)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    size_t length = strlen(header) + 1;
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    for (int byte = 0; byte < (version == 1 ? 2 : 4); byte++)
        fputc((int)(length >> 8 * byte & 0xff), file);
    fprintf(file, "%s\n", header);
    put_values(file, values, size, count, strchr(header, '>') != NULL);
    assert_int_equal(fclose(file), 0);
}

/* Returns the HDU that was read. */
static inline int assert_loads(const char *path, aom_type type, const char *shape,
                               const void *values)
{
    aom_error error;
    aom_array array;
    int hdu = -2;
    assert_ok(aom_array_load(path, &array, &hdu, &error));
    assert_string_equal(aom_type_name(array.type), aom_type_name(type));
    assert_shape(array.shape, shape);
    assert_memory_equal(array.data, values, aom_shape_count(&array.shape) * aom_type_size(type));
    aom_array_free(&array);
    return hdu;
}

static inline void assert_failure(int code, const aom_error *error, const char *path,
                                  const char *cause)
{
    if (code == 0)
        fail_because("%s was accepted; expected \"%s\"", path, cause);
    assert_int_equal(error->code, code);
    assert_memory_equal(error->message, path, strlen(path));
    assert_contains(error->message + strlen(path), cause);
}

static inline void assert_refused(const char *path, const char *cause)
{
    aom_error error;
    aom_array array;
    assert_failure(aom_array_load(path, &array, NULL, &error), &error, path, cause);
    assert_null(array.data);
}

#endif

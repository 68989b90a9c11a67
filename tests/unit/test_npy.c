/* Reading .npy files. */
#include <unistd.h>

#include "unit/test_array_files.h"

static const float six[] = {1, 2, 3, 4, 5, 6};

static void write_typed(const char *path, int version, const char *descr, bool fortran,
                        const char *shape, const void *values, size_t size, size_t count)
{
    char header[1024];
    snprintf(header, sizeof header, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }%300s", descr,
             fortran ? "True" : "False", shape, "");
    write_npy(path, version, header, values, size, count);
}

static void every_type_version_and_byte_order(void **state)
{
    static const struct {
        const char *code;
        aom_type type;
    } cases[] = {{"u1", AOM_UINT8},   {"i1", AOM_INT8},    {"u2", AOM_UINT16}, {"i2", AOM_INT16},
                 {"u4", AOM_UINT32},  {"i4", AOM_INT32},   {"u8", AOM_UINT64}, {"i8", AOM_INT64},
                 {"f2", AOM_FLOAT16}, {"f4", AOM_FLOAT32}, {"f8", AOM_FLOAT64}};
    float bits[12];
    random_fill(&(uint64_t){1}, bits, COUNT(bits));
    test_path path = path_in(*state, "a.npy");
    for (size_t i = 0; i < COUNT(cases); i++)
        for (int variant = 0; variant < 6; variant++) {
            char descr[8];
            snprintf(descr, sizeof descr, "'%c%s'", variant % 2 ? '>' : '<', cases[i].code);
            write_typed(path.text, 1 + variant / 2, descr, false, "(2, 3)", bits,
                        aom_type_size(cases[i].type), 6);
            assert_int_equal(assert_loads(path.text, cases[i].type, "(2, 3)", bits), -1);
        }
    write_typed(path.text, 1, "'|b1'", false, "(3,)", (uint8_t[]){0, 1, 255}, 1, 3);
    assert_loads(path.text, AOM_UINT8, "(3,)", (uint8_t[]){0, 1, 1});
    assert_refused(path_in(*state, "a.npy[0]").text, "only FITS files have HDUs");
}

static void check_fortran(const char *path, const char *descr, aom_type type, aom_shape shape)
{
    size_t count = aom_shape_count(&shape), size = aom_type_size(type), *n = shape.length;
    char *expected = malloc(2 * count * size), *stored = expected + count * size;
    assert_non_null(expected);
    uint64_t seed = count;
    for (size_t i = 0; i < count * size; i++)
        expected[i] = (char)random_next(&seed);
    for (size_t i = 0; i < count; i++) {
        size_t a = i / (n[1] * n[2]), b = i / n[2] % n[1], c = i % n[2];
        memcpy(stored + (a + n[0] * (b + n[1] * c)) * size, expected + i * size, size);
    }
    write_typed(path, 1, descr, true, aom_shape_format(&shape).text, stored, size, count);
    assert_loads(path, type, aom_shape_format(&shape).text, expected);
    free(expected);
}

static void fortran_order_is_undone(void **state)
{
    test_path path = path_in(*state, "a.npy");
    write_typed(path.text, 1, "'<f4'", true, "(2, 3)", six, 4, 6);
    assert_loads(path.text, AOM_FLOAT32, "(2, 3)", (float[]){1, 3, 5, 2, 4, 6});
    write_typed(path.text, 1, "'<f4'", true, "(6,)", six, 4, 6);
    assert_loads(path.text, AOM_FLOAT32, "(6,)", six);
    check_fortran(path.text, "'>f8'", AOM_FLOAT64, SHAPE(3, 5, 7));
    /* Several tiles, with ragged edges. */
    check_fortran(path.text, "'<f4'", AOM_FLOAT32, SHAPE(61, 71, 67));
    check_fortran(path.text, "'>i2'", AOM_INT16, SHAPE(3, 1, 100003));
}

static void headers_of_other_writers_are_read(void **state)
{
    test_path path = path_in(*state, "a.npy");
    write_npy(path.text, 1, "{\"shape\":(2L,3L,),\"fortran_order\":False,\"descr\":\"<f4\"}", six,
              4, 6);
    assert_loads(path.text, AOM_FLOAT32, "(2, 3)", six);
    write_typed(path.text, 1, "'<f4'", false, "()", six, 4, 1);
    assert_loads(path.text, AOM_FLOAT32, "(1,)", six);
}

static void unusable_types_and_shapes_are_named(void **state)
{
    static const char *const cases[][3] = {
        {"'<c8'", "(3,)", "complex"},
        {"'|O'", "(3,)", "Python objects"},
        {"[('x', '<f4')]", "(6,)", "structured"},
        {"'<U3'", "(2,)", "strings"},
        {"'<f16'", "(1,)", "long doubles"},
        {"'<M8[ns]'", "(3,)", "dates"},
        {"'<'", "(6,)", "unknown type"},
        {"'<f4'", "(0, 6)", "no elements"},
        {"'<f4'", "(-6,)", "damaged"},
        {"'<f4'", "(2 3)", "damaged"},
        {"'<f4'", "(18446744073709551622,)", "damaged"},
        {"'<f4'", "(6,), 'shape': (6,)", "repeated"},
        {"'<f4'", "(4294967296, 4294967296)", "limit"},
        {"'<f4'", "(4611686018427387910,)", "limit"},
        {"'<f4'", "(1, 1, 1, 1, 1, 1, 1, 1, 6)", "8 axes"},
        {"'<f4'", "(100000, 100000)", "truncated"},
        {"'<f4'", "(5,)", "4 bytes follow the array"},
    };
    test_path path = path_in(*state, "a.npy");
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_typed(path.text, 1, cases[i][0], false, cases[i][1], six, 4, 6);
        assert_refused(path.text, cases[i][2]);
    }
    write_npy(path.text, 1, "{'descr': '<f4', 'shape': (6,)}", six, 4, 6);
    assert_refused(path.text, "missing");
    write_typed(path.text, 4, "'<f4'", false, "(6,)", six, 4, 6);
    assert_refused(path.text, "version 4.0");
}

static void every_cut_is_refused(void **state)
{
    char header[] = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }";
    test_path path = path_in(*state, "a.npy");
    write_npy(path.text, 2, header, six, 4, 6);
    for (off_t size = 12 + sizeof header + sizeof six - 1; size > 0; size--) {
        assert_int_equal(truncate(path.text, size), 0);
        assert_refused(path.text, "truncated");
    }
    for (size_t length = strlen(header); length-- > 0;) {
        header[length] = '\0';
        write_npy(path.text, 1, header, six, 4, 6);
        assert_refused(path.text, "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_type_version_and_byte_order),
        scratch_test(fortran_order_is_undone),
        scratch_test(headers_of_other_writers_are_read),
        scratch_test(unusable_types_and_shapes_are_named),
        scratch_test(every_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

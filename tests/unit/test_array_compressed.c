/* gzip, made with zlib, and tile compression, made with cfitsio. */
#include <fitsio.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>
#include <zlib.h>

#include "unit/test_array_files.h"

enum {
    ROWS = 24,
    COLUMNS = 50,
    PIXELS = ROWS * COLUMNS
};

/* As two members, which is what concatenating or a parallel gzip gives. */
static void gzip_file(const char *from, const char *to)
{
    size_t size;
    char *bytes = read_file(from, &size);
    for (size_t member = 0; member < 2; member++) {
        gzFile file = gzopen(to, member ? "ab" : "wb");
        assert_non_null(file);
        size_t length = member ? size - size / 2 : size / 2;
        assert_int_equal(gzwrite(file, bytes + member * (size / 2), (unsigned)length), length);
        assert_int_equal(gzclose(file), Z_OK);
    }
    free(bytes);
}

static void gzip_is_recognised_and_checked(void **state)
{
    static float values[300 * 200];
    random_fill(&(uint64_t){1}, values, COUNT(values));
    test_path plain = path_in(*state, "plain"), packed = path_in(*state, "a.fits.gz");
    write_npy(plain.text, 1, "{'descr':'<f4','fortran_order':False,'shape':(9,)}", values, 4, 9);
    gzip_file(plain.text, packed.text);
    assert_loads(packed.text, AOM_FLOAT32, "(9,)", values);
    write_image(plain.text, -32, SHAPE(300, 200), "", values);
    gzip_file(plain.text, packed.text);
    assert_loads(packed.text, AOM_FLOAT32, "(300, 200)", values);
    assert_refused(path_in(*state, "a.fits").text, "No such file");

    size_t size;
    char *bytes = read_file(packed.text, &size);
    const size_t cuts[] = {2, 100, size / 3, size - 1};
    for (size_t i = 0; i < COUNT(cuts); i++) {
        write_file(packed.text, bytes, cuts[i]);
        assert_refused(packed.text, "truncated");
    }
    bytes[size - 1000] ^= 1;
    write_file(packed.text, bytes, size);
    assert_refused(packed.text, "damaged");
    free(bytes);
}

typedef struct tiling {
    int method, bitpix, datatype;
    float quantisation; /* 0: lossless; negative: the step */
    void *null;
    long tile_rows;
} tiling;

static void write_tiled(const char *path, tiling how, void *values)
{
    fitsfile *fits = NULL;
    int status = 0;
    remove(path);
    assert_int_equal(fits_create_diskfile(&fits, path, &status), 0);
    fits_set_compression_type(fits, how.method, &status);
    fits_set_quantize_level(fits, how.quantisation, &status);
    fits_set_tile_dim(fits, 2, (long[]){COLUMNS, how.tile_rows ? how.tile_rows : 1}, &status);
    fits_create_img(fits, how.bitpix, 2, (long[]){COLUMNS, ROWS}, &status);
    fits_write_imgnull(fits, how.datatype, 1, PIXELS, values, how.null, &status);
    fits_write_chksum(fits, &status);
    fits_close_file(fits, &status);
    assert_int_equal(status, 0);
}

static void add_keyword(const char *path, const char *key, long value)
{
    fitsfile *fits = NULL;
    int status = 0;
    assert_int_equal(fits_open_diskfile(&fits, path, READWRITE, &status), 0);
    fits_movabs_hdu(fits, 2, NULL, &status);
    fits_update_key(fits, TLONG, key, &value, NULL, &status);
    fits_close_file(fits, &status);
    assert_int_equal(status, 0);
}

static void integer_tiles_are_exact(void **state)
{
    uint16_t values[PIXELS];
    double blanked[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        blanked[i] = values[i] = (uint16_t)(i * 54);
    blanked[1] = NAN;
    test_path path = path_in(*state, "a.fits.fz");
    const int methods[] = {RICE_1, GZIP_1, GZIP_2, HCOMPRESS_1};
    for (size_t i = 0; i < COUNT(methods); i++) {
        write_tiled(path.text, (tiling){methods[i], USHORT_IMG, TUSHORT, .tile_rows = 8}, values);
        assert_int_equal(assert_loads(path.text, AOM_UINT16, "(24, 50)", values), 1);
        add_keyword(path.text, "BLANK", 54 - 32768);
        assert_loads(path.text, AOM_FLOAT64, "(24, 50)", blanked);
    }
    size_t size;
    char *bytes = read_file(path.text, &size);
    bytes[size - 2880] ^= 1;
    write_file(path.text, bytes, size);
    free(bytes);
    assert_refused(path.text, "DATASUM");
    assert_int_equal(truncate(path.text, 6000), 0);
    assert_refused(path.text, "truncated");
}

static void lossless_tiles_keep_special_floats(void **state)
{
    float values[PIXELS] = {NAN, INFINITY, -INFINITY, FLT_TRUE_MIN, -0.0F};
    random_fill(&(uint64_t){2}, values + 5, PIXELS - 5);
    test_path path = path_in(*state, "a.fits.fz");
    const long tile_rows[] = {1, 5, ROWS};
    for (size_t i = 0; i < COUNT(tile_rows); i++) {
        write_tiled(path.text, (tiling){GZIP_2, FLOAT_IMG, TFLOAT, .tile_rows = tile_rows[i]},
                    values);
        assert_loads(path.text, AOM_FLOAT32, "(24, 50)", values);
        add_keyword(path.text, "ZBLANK", -2147483647);
        assert_loads(path.text, AOM_FLOAT32, "(24, 50)", values);
    }
}

static void quantised_tiles_keep_their_nulls(void **state)
{
    float values[PIXELS], null = -99;
    random_fill(&(uint64_t){3}, values, PIXELS);
    values[77] = null;
    test_path path = path_in(*state, "a.fits.fz");
    write_tiled(path.text, (tiling){RICE_1, FLOAT_IMG, TFLOAT, -0.001F, &null, 4}, values);
    aom_error error;
    aom_array array;
    assert_ok(aom_array_load(path.text, &array, NULL, &error));
    assert_int_equal(array.type, AOM_FLOAT32);
    const float *loaded = array.data;
    for (size_t i = 0; i < PIXELS; i++)
        assert_true(i == 77 ? isnan(loaded[i]) : fabsf(loaded[i] - values[i]) < 0.00051F);
    aom_array_free(&array);
}

static void impossible_sizes_are_refused(void **state)
{
    /* A keyword, and the card that takes its place. */
    static const char *const cases[][2] = {
        {"ZTILE1", "ZTILE1  = 0"},
        {"ZTILE2", "ZTILE2  = 0"},
        {"ZTILE1", "ZTILE1  = 4611686018427387904"},
        {"ZNAXIS1", "ZNAXIS1 = 0"},
        {"ZVAL1", "ZVAL1   = 0"},
        {"ZTILE1", "ZTILE1  = 1E-1"},
        {"ZVAL1", "ZVAL1   = 1.0D-1"},
        {"ZTILE1", "ztile1  = 0"},
        {"ZTILE1", "HIERARCH ZTILE1 = 0"},
        {"ZVAL1", "ZVAL1= 0"},
        {"NAXIS2", "NAXIS2  = '1'"},
        {"NAXIS2", "NAXIS2  = -1"},
        {"NAXIS2", "COMMENT"},
        {"TFIELDS", "TFIELDS = 2147483648"},
    };
    int16_t values[PIXELS] = {0};
    test_path path = path_in(*state, "a.fits.fz");
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_tiled(path.text, (tiling){RICE_1, SHORT_IMG, TSHORT, .tile_rows = 1}, values);
        size_t size;
        char *bytes = read_file(path.text, &size);
        char *card = strstr(bytes, cases[i][0]);
        assert_non_null(card);
        memset(card, ' ', 80);
        memcpy(card, cases[i][1], strlen(cases[i][1]));
        write_file(path.text, bytes, size);
        free(bytes);
        assert_refused(path.text, "out of range");
    }
}

typedef struct loader {
    pthread_t thread;
    test_path path;
    const float *expected;
    int correct;
} loader;

enum {
    ROUNDS = 40
};

static void *load_repeatedly(void *argument)
{
    loader *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        aom_array array;
        bool same = aom_array_load(self->path.text, &array, NULL, NULL) == 0;
        for (size_t i = 0; same && i < PIXELS; i++)
            same = fabsf(((float *)array.data)[i] - self->expected[i]) < 0.00051F;
        self->correct += same;
        aom_array_free(&array);
    }
    return NULL;
}

static void threads_load_at_once(void **state)
{
    static const char *const names[] = {"a.fits", "b.fits.gz", "c.fits.fz"};
    float values[COUNT(names)][PIXELS];
    for (size_t i = 0; i < COUNT(names); i++)
        random_fill(&(uint64_t){i}, values[i], PIXELS);
    write_image(path_in(*state, names[0]).text, -32, SHAPE(ROWS, COLUMNS), "", values[0]);
    write_image(path_in(*state, "b").text, -32, SHAPE(ROWS, COLUMNS), "", values[1]);
    gzip_file(path_in(*state, "b").text, path_in(*state, names[1]).text);
    write_tiled(path_in(*state, names[2]).text,
                (tiling){RICE_1, FLOAT_IMG, TFLOAT, .quantisation = -0.001F}, values[2]);
    loader loaders[2 * COUNT(names)];
    for (size_t i = 0; i < COUNT(loaders); i++) {
        loaders[i] = (loader){.path = path_in(*state, names[i / 2]), .expected = values[i / 2]};
        assert_int_equal(pthread_create(&loaders[i].thread, NULL, load_repeatedly, &loaders[i]), 0);
    }
    for (size_t i = 0; i < COUNT(loaders); i++)
        pthread_join(loaders[i].thread, NULL);
    for (size_t i = 0; i < COUNT(loaders); i++)
        assert_int_equal(loaders[i].correct, ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(gzip_is_recognised_and_checked),
        scratch_test(integer_tiles_are_exact),
        scratch_test(lossless_tiles_keep_special_floats),
        scratch_test(quantised_tiles_keep_their_nulls),
        scratch_test(impossible_sizes_are_refused),
        scratch_test(threads_load_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

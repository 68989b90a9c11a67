/* FITS files, plain and gzipped. Compressed tiles are listed but not decoded, which is all
 * cfitsio's work. */
#include <stdlib.h>
#include <string.h>

#include "array/fits.h"
#include "array/shape.h"
#include "fuzz/arrays.h"
#include "fuzz/cards.h"

static bool list_images(const char *data, size_t size)
{
    aom_error error = {0};
    aom_array_file file;
    aom_path_text path = fuzz_path("listed");
    fuzz_write(path.text, data, size);
    int code = aom_array_file_open(path.text, &file, &error);
    if (code != 0) {
        require_refusal(code, &error, "");
        return false;
    }
    require(file.count > 0);
    for (const aom_image *image = file.images; image < file.images + file.count; image++) {
        require(aom_shape_count(&image->shape) > 0);
        for (const char *at = image->name; *at; at++)
            require(*at >= ' ' && *at <= '~');
    }
    aom_array_file_close(&file);
    return true;
}

/* Without keywords that say otherwise, the pixels stand in the file as they are, big-endian. */
static void check_pixels(const char *data, size_t size, const aom_array *array)
{
    size_t width = aom_type_size(array->type), bytes = aom_shape_count(&array->shape) * width;
    bool found = false;
    for (size_t start = AOM_FITS_BLOCK; !found && start + bytes <= size; start += AOM_FITS_BLOCK) {
        found = true;
        for (size_t i = 0; i < bytes; i++)
            found &= ((const char *)array->data)[i] == data[start + (i ^ (width - 1))];
    }
    require(found);
}

/* cfitsio reads keywords in either case. */
static bool mentions(const char *data, size_t size, const char *word)
{
    for (size_t at = 0; at + strlen(word) <= size; at++)
        if ((data[at] | ' ') == (*word | ' ') && strncasecmp(data + at, word, strlen(word)) == 0)
            return true;
    return false;
}

static bool attempt(const char *data, size_t size)
{
    if (size < AOM_FITS_CARD || memcmp(data, "SIMPLE  =", 9) != 0)
        return false;
    if (mentions(data, size, "ZIMAGE"))
        return list_images(data, size);
    aom_array array;
    bool accepted = load_bytes(data, size, &array);
    require_gzip_loads_as(data, size, &array);
    if (accepted) {
        if (!mentions(data, size, "BSCALE") && !mentions(data, size, "BZERO") &&
            !mentions(data, size, "BLANK"))
            check_pixels(data, size, &array);
        require_round_trip(&array, ".fits");
    }
    aom_array_free(&array);
    return accepted;
}

static const char *const keys[] = {
    "BITPIX", "NAXIS",  "NAXIS1",   "NAXIS2",  "NAXIS9", "PCOUNT",  "GCOUNT", "GROUPS",  "BSCALE",
    "BZERO",  "BLANK",  "EXTNAME",  "TFIELDS", "ZIMAGE", "ZBITPIX", "ZNAXIS", "ZNAXIS1", "ZNAXIS3",
    "ZTILE1", "ZTILE2", "ZCMPTYPE", "ZVAL1",   "ZVAL2",  "ztile1",  "END",    NULL};
static const char *const values[] = {"0",          "1",
                                     "2",          "3",
                                     "7",          "8",
                                     "16",         "-32",
                                     "64",         "-1",
                                     "99",         "1000",
                                     "32768",      "2147483648",
                                     "4294967296", "9223372036854775807",
                                     "0.5",        "1E-1",
                                     "1E30",       "1E999",
                                     "T",          "F",
                                     "",           "'1'",
                                     "'IMAGE'",    "'TABLE'",
                                     "'BINTABLE'", "'RICE_1'",
                                     "'GZIP_1'",   "'HCOMPRESS_1'",
                                     NULL};

static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    return mutate_cards(&(card_words){keys, values}, data, size, room, seed);
}

/* What this project reads and does not write: an extension, scaled, with an undefined pixel. */
static void sow_extension(fuzz_bed *bed, int compression)
{
    short pixels[16] = {1, 2, 3, 5, 8, 13};
    int status = 0;
    fitsfile *fits = NULL;
    aom_path_text path = fuzz_path("extension.fits");
    fuzz_remove(path.text);
    fits_create_diskfile(&fits, path.text, &status);
    fits_create_img(fits, BYTE_IMG, 0, NULL, &status);
    if (compression)
        fits_set_compression_type(fits, compression, &status);
    fits_create_img(fits, SHORT_IMG, 2, (long[]){4, 4}, &status);
    fits_write_img(fits, TSHORT, 1, COUNT(pixels), pixels, &status);
    fits_update_key_str(fits, "EXTNAME", "CM", NULL, &status);
    fits_write_key_lng(fits, "BSCALE", 2, NULL, &status);
    fits_write_key_lng(fits, "BLANK", 5, NULL, &status);
    require(fits_close_file(fits, &status) == 0);
    fuzz_sow_file(bed, path.text);
}

static void sow(fuzz_bed *bed)
{
    sow_arrays(bed, ".fits");
    static const int compressions[] = {0, RICE_1, GZIP_1, HCOMPRESS_1};
    for (size_t i = 0; i < COUNT(compressions); i++)
        sow_extension(bed, compressions[i]);
    fuzz_sow_words(bed, keys);
}

const fuzz_target target = {.most_bytes = (size_t)4 * AOM_FITS_BLOCK,
                            .brief_runs = 5000,
                            .sow = sow,
                            .mutate = mutate,
                            .attempt = attempt};

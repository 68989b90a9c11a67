/* What has to be known of a header before cfitsio sees it. cfitsio divides by a compressed image's
 * tile and block sizes, and multiplies them unchecked, as soon as it enters the HDU, so a damaged
 * file would end the process. After a table's length that it cannot read, it allocates by a count
 * that it never read. And it needs all of a gzipped file, however large that is. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/fits.h"
#include "array/limits.h"
#include "base/error.h"

/* Of a table, by the standard. */
#define MOST_FIELDS 999

typedef struct header {
    size_t end;
    /* As doubles, which hold every size within the limits and cannot overflow. */
    double bits, axes, elements, parameters, groups;
    bool random_groups, first_axis_empty;

    size_t cards;
    bool table, bad_outline;
    bool has_pixels, has_parameters;

    bool compressed, rice;
    bool bad_size, bad_block;
    double pixels; /* in a tile */
} header;

static bool is_indexed(const char *name, const char *key)
{
    size_t length = strlen(key);
    return strncasecmp(name, key, length) == 0 && name[length] >= '0' && name[length] <= '9';
}

static void note_size(const char *name, const char *value, double number, header *seen)
{
    if (strcmp(name, "BITPIX") == 0)
        seen->bits = fabs(number);
    else if (strcmp(name, "NAXIS") == 0)
        seen->axes = number;
    else if (strcmp(name, "NAXIS1") == 0 && number == 0)
        seen->first_axis_empty = true;
    else if (is_indexed(name, "NAXIS") && (double)strtol(name + 5, NULL, 10) <= seen->axes)
        seen->elements *= number;
    else if (strcmp(name, "PCOUNT") == 0)
        seen->parameters = number;
    else if (strcmp(name, "GCOUNT") == 0)
        seen->groups = number;
    else if (strcmp(name, "GROUPS") == 0)
        seen->random_groups = value[0] == 'T';
}

/* The standard fixes a table's first eight cards. `count` is negative for a value that is none. */
static void note_outline(const char *name, const char *value, long count, header *seen)
{
    static const char *const names[] = {"XTENSION", "BITPIX", "NAXIS",  "NAXIS1",
                                        "NAXIS2",   "PCOUNT", "GCOUNT", "TFIELDS"};
    size_t place = seen->cards++;
    seen->has_pixels |= place == 3 && strcmp(name, "NAXIS1") == 0 && count != 0;
    seen->has_parameters |= strcasecmp(name, "PCOUNT") == 0 && count != 0;
    if (place == 0) /* where cfitsio looks at only eight letters of the name */
        seen->table = strcasestr(value, "TABLE") != NULL;
    else if (place < sizeof names / sizeof names[0])
        seen->bad_outline |= count < 0 || strcmp(name, names[place]) != 0 ||
                             count > (strcmp(name, "TFIELDS") == 0 ? MOST_FIELDS : LONG_MAX - 1);
}

/* The card is split by cfitsio, and names are matched in either case as it does, so that no
 * spelling means something to it alone. */
static void note_card(char *card, header *seen)
{
    char name[FLEN_KEYWORD] = "", value[FLEN_VALUE] = "", *rest;
    fits_get_keyname(card, name, &(int){0}, &(int){0});
    fits_parse_value(card, value, NULL, &(int){0});
    long number = strtol(value, &rest, 10);
    note_size(name, value, (double)number, seen);
    note_outline(name, value, *value && !*rest ? number : -1, seen);
    /* To cfitsio, 1E-1 is 0. */
    bool whole = !*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0")]);
    bool usable = whole && number >= 1 && number <= INT_MAX;
    if (strcasecmp(name, "ZIMAGE") == 0)
        seen->compressed |= strcmp(value, "F") != 0;
    if (strcasecmp(name, "ZCMPTYPE") == 0)
        seen->rice |= strcasestr(value, "RICE") != NULL;
    if (strcasecmp(name, "ZVAL1") == 0)
        seen->bad_block |= !usable;
    if (is_indexed(name, "ZTILE") || is_indexed(name, "ZNAXIS"))
        seen->bad_size |= !usable;
    if (is_indexed(name, "ZTILE"))
        seen->pixels *= (double)number;
}

static int read_header(aom_source *source, size_t offset, int hdu, header *seen, aom_error *error)
{
    *seen = (header){.end = offset, .elements = 1, .groups = 1, .pixels = 1};
    for (bool ended = false; !ended; seen->end += AOM_FITS_BLOCK) {
        if (seen->end - offset > AOM_MAX_FITS_HEADER)
            return aom_fail(error, EFBIG,
                            "HDU %d is damaged: its header has no END within the limit of %d MiB",
                            hdu, AOM_MAX_FITS_HEADER >> 20);
        char block[AOM_FITS_BLOCK], card[AOM_FITS_CARD + 1] = "";
        int code = aom_source_require(source, seen->end + sizeof block, error);
        if (!code)
            code = aom_source_read(source, seen->end, block, sizeof block, error);
        if (code)
            return code;
        for (size_t at = 0; at < sizeof block && !ended; at += AOM_FITS_CARD) {
            memcpy(card, block + at, AOM_FITS_CARD);
            ended = strncmp(card, "END     ", 8) == 0;
            note_card(card, seen);
        }
    }
    return 0;
}

int aom_fits_check_header(aom_source *source, size_t offset, int hdu, size_t *next,
                          aom_error *error)
{
    if (hdu == AOM_MAX_HDUS)
        return aom_fail(error, EFBIG, "has more than the limit of %d HDUs", AOM_MAX_HDUS);
    header seen;
    int code = read_header(source, offset, hdu, &seen, error);
    if (code)
        return code;
    if (seen.table && seen.bad_outline)
        return aom_fail(error, EINVAL,
                        "HDU %d is damaged: a table's sizes are missing or out of range", hdu);
    /* cfitsio would skip that many pixels. */
    if (!seen.table && seen.has_pixels && seen.has_parameters)
        return aom_fail(error, EINVAL, "HDU %d is damaged: an image's PCOUNT must be 0", hdu);
    if (seen.compressed &&
        (seen.bad_size || seen.pixels > INT_MAX || (seen.rice && seen.bad_block)))
        return aom_fail(error, EINVAL,
                        "HDU %d is damaged: ZNAXISn, ZTILEn or ZVAL1 is out of range", hdu);
    bool empty = seen.axes < 1 || (seen.first_axis_empty && !seen.random_groups);
    double bytes = seen.bits / 8 * seen.groups * (seen.parameters + (empty ? 0 : seen.elements));
    double blocks = ceil(fmin(fmax(bytes, 0), 2.0 * AOM_MAX_ARRAY_BYTES) / AOM_FITS_BLOCK);
    *next = seen.end + (size_t)blocks * AOM_FITS_BLOCK;
    return 0;
}

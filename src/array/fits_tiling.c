/* cfitsio divides by a compressed image's tile and block sizes, and multiplies them unchecked, as
 * soon as it enters the HDU. So they are looked at here first, or a damaged file would end the
 * process. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "array/fits.h"
#include "base/error.h"

typedef struct tiling {
    bool compressed, rice;
    bool bad_size, bad_block;
    double pixels; /* in a tile */
} tiling;

static bool is_indexed(const char *card, const char *key)
{
    size_t length = strlen(key);
    return strncmp(card, key, length) == 0 && card[length] >= '0' && card[length] <= '9';
}

static void note_card(const char *card, tiling *seen)
{
    const char *equals = strchr(card, '=');
    if (!equals)
        return;
    const char *value = equals + 1 + strspn(equals + 1, " ");
    long number = strtol(value, NULL, 10);
    bool usable = number >= 1 && number <= INT_MAX;
    if (strncmp(card, "ZIMAGE ", 7) == 0)
        seen->compressed |= value[0] != 'F';
    if (strncmp(card, "ZCMPTYPE", 8) == 0)
        seen->rice |= strncmp(value, "'RICE", 5) == 0;
    if (strncmp(card, "ZVAL1 ", 6) == 0)
        seen->bad_block |= !usable;
    if (is_indexed(card, "ZTILE") || is_indexed(card, "ZNAXIS"))
        seen->bad_size |= !usable;
    if (is_indexed(card, "ZTILE"))
        seen->pixels *= (double)number;
}

int aom_fits_check_tiling(const aom_source *source, size_t offset, int hdu, aom_error *error)
{
    tiling seen = {.pixels = 1};
    for (bool ended = false; !ended; offset += AOM_FITS_BLOCK) {
        char block[AOM_FITS_BLOCK], card[AOM_FITS_CARD + 1] = "";
        int code = aom_source_read(source, offset, block, sizeof block, error);
        if (code)
            return code;
        for (size_t at = 0; at < sizeof block && !ended; at += AOM_FITS_CARD) {
            memcpy(card, block + at, AOM_FITS_CARD);
            ended = strncmp(card, "END     ", 8) == 0;
            note_card(card, &seen);
        }
    }
    if (seen.compressed &&
        (seen.bad_size || seen.pixels > INT_MAX || (seen.rice && seen.bad_block)))
        return aom_fail(error, EINVAL,
                        "HDU %d is damaged: ZNAXISn, ZTILEn or ZVAL1 is out of range", hdu);
    return 0;
}

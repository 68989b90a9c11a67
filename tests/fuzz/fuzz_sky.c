/* Sky tables. */
#include <math.h>
#include <string.h>

#include <aomatmul/sky.h>

#include "array/fits.h"
#include "fuzz/cards.h"
#include "support/fits_tables.h"

typedef struct census {
    size_t most, shapes[3], terms;
} census;

/* Whatever a table gives must pass the checks of a sky in memory, which share no code with its. */
static int count_chunk(void *context, const aom_component *components, size_t count,
                       aom_error *cause)
{
    (void)cause;
    aom_error error;
    aom_sky *copy;
    require_ok(aom_sky_of(components, count, &copy, &error));
    aom_sky_close(copy);
    census *self = context;
    size_t size = 0;
    for (const aom_component *each = components; each < components + count; each++) {
        self->shapes[each->shape] += !each->continued;
        self->terms += each->term_count;
        size += each->shape == AOM_SHAPELET ? each->term_count : 1;
        aom_component_stokes(each, 150e6, (double[4]){0});
    }
    require(size >= 1 && size <= self->most);
    return 0;
}

static bool attempt(const char *data, size_t size)
{
    aom_error error = {0};
    aom_sky *sky;
    aom_path_text path = fuzz_path("sky.fits");
    fuzz_write(path.text, data, size);
    int code = aom_sky_open(path.text, &sky, &error);
    if (code != 0) {
        require_refusal(code, &error, path.text);
        return false;
    }
    const aom_sky_info *info = aom_sky_describe(sky);
    require(isfinite(info->ra) && fabs(info->dec) <= M_PI_2);
    for (size_t most = 1; most <= 100; most *= 100) {
        census seen = {.most = most};
        require_ok(aom_sky_read(sky, most, count_chunk, &seen, &error));
        require(seen.shapes[AOM_POINT] == info->points &&
                seen.shapes[AOM_GAUSSIAN] == info->gaussians &&
                seen.shapes[AOM_SHAPELET] == info->shapelets && seen.terms == info->terms);
    }
    aom_sky_close(sky);
    return true;
}

static const char *const keys[] = {"TUNIT2", "TUNIT3",  "TUNIT5", "TSCAL2", "TSCAL3",
                                   "TZERO2", "TZERO4",  "TNULL2", "TNULL3", "TDIM1",
                                   "TDIM2",  "TFORM1",  "TFORM2", "TTYPE4", "TTYPE20",
                                   "THEAP",  "EXTNAME", "ZIMAGE", NULL};
static const char *const values[] = {"0",
                                     "1",
                                     "2",
                                     "-1",
                                     "999",
                                     "2147483648",
                                     "9223372036854775807",
                                     "1E308",
                                     "1E-320",
                                     "T",
                                     "",
                                     "''",
                                     "'D'",
                                     "'2E'",
                                     "'K'",
                                     "'8A'",
                                     "'8A4'",
                                     "'0A'",
                                     "'0D'",
                                     "'8L'",
                                     "'64X'",
                                     "'C'",
                                     "'1PD(3)'",
                                     "'1PA'",
                                     "'(2,4)'",
                                     "'rad'",
                                     "'mas'",
                                     "'mJy'",
                                     "'RA'",
                                     "'NAME'",
                                     "'N1'",
                                     "'MOD_TYPE'",
                                     "'RM'",
                                     "'INT_FLX0'",
                                     "'INT_FLX1e303'",
                                     "'INT_FLX_150'",
                                     "'SHAPELET'",
                                     "'TABLE'",
                                     "'IMAGE'",
                                     NULL};

static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    return mutate_cards_or_data(&(card_words){keys, values}, data, size, room, seed);
}

static void sow(fuzz_bed *bed)
{
    static const char *const tables[] = {
        "= RA:D:deg DEC:E NORM_COMP_PL:J:Jy ALPHA_PL:D\n1 2 3 -1\n4 5 6 0\n",
        "=MAIN NAME:8A RA:D DEC:D MOD_TYPE:8A NORM_COMP_CPL:D ALPHA_CPL:D CURVE_CPL:D "
        "V_MOD_TYPE:8A "
        "V_POL_FRAC:D LIN_MOD_TYPE:8A LIN_POL_FRAC:D RM:D INTR_POL_ANGLE:D\n"
        "dot 1 2 cpl 3 -1 0.5 pf 0.1 pf 0.2 12 1\n",
        "= NAME:8A RA:D DEC:D COMP_TYPE:8A MAJOR_DC:D MINOR_DC:D PA_DC:D INT_FLX200:D "
        "INT_FLX076:D\n"
        "a 1 -2 S 0.5 0.25 30 7 -1.5\nb 5 6 G 2 1 -10 1 -\nc 7 8 S 3 3 0 2 6\n"
        "=SHAPELET NAME:8A N1:K N2:I COEFF:D\nc 0 0 1\na 2 100 0.5\nc 1 0 -2\n",
    };
    aom_path_text path = fuzz_path("seed.fits");
    for (size_t i = 0; i < COUNT(tables); i++) {
        require(fits_tables_write(path.text, tables[i]) == 0);
        fuzz_sow_file(bed, path.text);
    }
    fuzz_sow_words(bed, keys);
}

const fuzz_target target = {.most_bytes = (size_t)6 * AOM_FITS_BLOCK,
                            .brief_runs = 2000,
                            .sow = sow,
                            .mutate = mutate,
                            .attempt = attempt};

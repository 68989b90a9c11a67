/* Reading the primary header of UVFITS: its axes and its parameters. */
#include <erfam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fringe/files/uvfits.h"
#include "fringe/numbers.h"

const char *const aom_uvfits_parameter_names[AOM_UVFITS_MEANINGS] = {
    "UU",       "VV",       "WW",       "DATE",   "INTTIM", "BASELINE",
    "ANTENNA1", "ANTENNA2", "SUBARRAY", "SOURCE", "FREQSEL"};

enum {
    COMPLEX,
    STOKES,
    FREQ,
    IF,
    RA,
    DEC,
    AXES
};

static const char *const axis_names[AXES] = {"COMPLEX", "STOKES", "FREQ", "IF", "RA", "DEC"};

static int indexed_number(fitsfile *fits, const char *root, int index, double *value,
                          aom_error *error)
{
    char key[FLEN_KEYWORD];
    snprintf(key, sizeof key, "%s%d", root, index);
    return aom_keyword_number(fits, key, value, error);
}

/* A projection may follow the name, as in UU---SIN. */
static int find_name(const char *const *names, int count, const char *text)
{
    size_t length = strcspn(text, "-");
    int found = 0;
    while (found < count &&
           (strlen(names[found]) != length || strncasecmp(names[found], text, length) != 0))
        found++;
    return found;
}

static int take_axis(fitsfile *fits, int number, size_t *step, aom_uvfits_axis *axes,
                     aom_error *error)
{
    aom_keyword name = aom_keyword_indexed(fits, "CTYPE", number);
    int kind = find_name(axis_names, AXES, name.text);
    double length = 0, value = NAN, pixel = 1, increment = NAN;
    int code = indexed_number(fits, "NAXIS", number, &length, error);
    if (code == 0)
        code = indexed_number(fits, "CRVAL", number, &value, error);
    if (code == 0)
        code = indexed_number(fits, "CRPIX", number, &pixel, error);
    if (code == 0)
        code = indexed_number(fits, "CDELT", number, &increment, error);
    if (code != 0 || (kind == AXES && length == 1))
        return code;
    if (kind == AXES || axes[kind].length != 0 || length < 1 || (kind >= RA && length != 1))
        return aom_fail(error, ENOTSUP, "axis %d, \"%s\" of length %.0f, is not one that is read",
                        number, name.text, length);
    if (length * (double)*step > 3.0 * AOM_PRODUCTS * AOM_MAX_CHANNELS)
        return aom_fail(error, EFBIG, "a row has more than the limit of %d channels of %d products",
                        AOM_MAX_CHANNELS, AOM_PRODUCTS);
    aom_keyword unit = aom_keyword_indexed(fits, "CUNIT", number);
    if (kind == FREQ && *unit.text && strcasecmp(unit.text, "Hz") != 0)
        return aom_fail(error, ENOTSUP, "the FREQ axis is in \"%s\", and UVFITS has it in Hz",
                        unit.text);
    bool spaced = kind == STOKES || kind == FREQ;
    if (isnan(value) && kind != COMPLEX && kind != IF)
        return aom_fail(error, EINVAL, "the %s axis has no CRVAL%d", name.text, number);
    if (isnan(increment) && spaced && length > 1)
        return aom_fail(error, EINVAL, "the %s axis has no CDELT%d", name.text, number);
    axes[kind] = (aom_uvfits_axis){(size_t)length, *step, value, pixel - 1,
                                   isnan(increment) ? 0 : increment};
    *step *= (size_t)length;
    return 0;
}

static int take_products(aom_uvfits_grid *grid, const aom_uvfits_axis *stokes, aom_error *error)
{
    for (size_t i = 0; i < stokes->length; i++) {
        double code = stokes->value + ((double)i - stokes->pixel) * stokes->increment;
        if (code >= 1 && code <= 4)
            return aom_fail(
                error, ENOTSUP,
                "holds Stokes parameters, where gains need the products XX, YY, XY or YX");
        if (code <= -1 && code >= -4)
            return aom_fail(
                error, ENOTSUP,
                "holds products of circular feeds (RR, LL); only linear ones (XX, YY, XY, "
                "YX) are modelled");
        bool again = false;
        for (size_t k = 0; k < i; k++)
            again |= grid->codes[k] == code;
        if (again || code > AOM_UVFITS_XX || code <= AOM_UVFITS_XX - AOM_PRODUCTS ||
            code != floor(code))
            return aom_fail(error, EINVAL,
                            "the STOKES axis has %g, which is no product, or has it twice", code);
        grid->codes[i] = (int)code;
    }
    return 0;
}

static int take_channels(aom_uvfits *self, const aom_uvfits_axis *channels, aom_error *error)
{
    aom_observation *observation = &self->observation;
    observation->channels = self->grid.windows * channels->length;
    if (observation->channels > AOM_MAX_CHANNELS)
        return aom_fail(error, EFBIG, "has %zu channels; the limit is %d", observation->channels,
                        AOM_MAX_CHANNELS);
    observation->frequencies = self->frequencies = calloc(observation->channels, sizeof(double));
    self->numbers = calloc(self->grid.length, sizeof(double));
    if (!self->frequencies || !self->numbers)
        return aom_fail_memory(error);
    self->spectrum = *channels;
    observation->channel_width = fabs(channels->increment);
    return aom_keyword_number(self->fits, "CHANWID", &observation->channel_width, error);
}

static int take_axes(aom_uvfits *self, aom_error *error)
{
    aom_uvfits_axis axes[AXES] = {{0}};
    double count = 0;
    size_t step = 1;
    int code = aom_keyword_number(self->fits, "NAXIS", &count, error);
    for (int number = 2; number <= count && code == 0; number++)
        code = take_axis(self->fits, number, &step, axes, error);
    for (int kind = 0; kind < AXES && code == 0; kind++)
        if (axes[kind].length == 0 && kind != IF)
            code = aom_fail(error, EINVAL, "has no %s axis", axis_names[kind]);
    if (code != 0)
        return code;
    if (axes[COMPLEX].length != 3 || axes[COMPLEX].step != 1)
        return aom_fail(
            error, ENOTSUP,
            "the COMPLEX axis must come first, with a real part, an imaginary part and a weight");
    self->grid = (aom_uvfits_grid){
        .products = axes[STOKES].length,
        .windows = axes[IF].length ? axes[IF].length : 1,
        .window_channels = axes[FREQ].length,
        .product_step = axes[STOKES].step,
        .window_step = axes[IF].step,
        .channel_step = axes[FREQ].step,
        .length = step,
    };
    self->observation.ra = axes[RA].value * AOM_DEGREE;
    self->observation.dec = axes[DEC].value * AOM_DEGREE;
    code = take_products(&self->grid, &axes[STOKES], error);
    return code != 0 ? code : take_channels(self, &axes[FREQ], error);
}

static int take_parameter(aom_uvfits *self, int number, aom_error *error)
{
    aom_keyword name = aom_keyword_indexed(self->fits, "PTYPE", number);
    aom_uvfits_parameter *each = &self->parameters[number - 1];
    if (!*name.text)
        return aom_fail(error, EINVAL, "parameter %d has no name (PTYPE%d)", number, number);
    /* Some writers call the second part of the date _DATE. */
    *each = (aom_uvfits_parameter){
        .meaning = find_name(aom_uvfits_parameter_names, AOM_UVFITS_MEANINGS,
                             name.text + (*name.text == '_')),
        .scale = 1,
    };
    if (each->meaning == AOM_UVFITS_MEANINGS)
        return 0;
    if (strcasestr(name.text, "NCP"))
        return aom_fail(error, ENOTSUP, "has %s; uvw must be towards the phase centre, as for SIN",
                        name.text);
    self->has[each->meaning] = true;
    int code = indexed_number(self->fits, "PSCAL", number, &each->scale, error);
    if (code == 0)
        code = indexed_number(self->fits, "PZERO", number, &each->zero, error);
    if (each->meaning == AOM_UVFITS_DATE) {
        self->day += each->zero;
        each->zero = 0;
    }
    return code;
}

static int take_parameters(aom_uvfits *self, aom_error *error)
{
    int code = 0;
    self->day = -ERFA_DJM0;
    for (size_t i = 0; i < self->parameter_count && code == 0; i++)
        code = take_parameter(self, (int)i + 1, error);
    bool numbered = self->has[AOM_UVFITS_ANTENNA1] && self->has[AOM_UVFITS_ANTENNA2];
    for (int meaning = 0; meaning <= AOM_UVFITS_BASELINE && code == 0; meaning++)
        if (!self->has[meaning] && meaning != AOM_UVFITS_INTTIM &&
            !(meaning == AOM_UVFITS_BASELINE && numbered))
            code =
                aom_fail(error, EINVAL, "has no parameter %s", aom_uvfits_parameter_names[meaning]);
    self->has[AOM_UVFITS_BASELINE] = !numbered;
    return code;
}

static int take_sizes(aom_uvfits *self, aom_error *error)
{
    double bits = 0, first_axis = -1, parameters = 0, rows = 0;
    int code = aom_keyword_number(self->fits, "BITPIX", &bits, error);
    if (code == 0)
        code = aom_keyword_number(self->fits, "NAXIS1", &first_axis, error);
    if (code == 0)
        code = aom_keyword_number(self->fits, "PCOUNT", &parameters, error);
    if (code == 0)
        code = aom_keyword_number(self->fits, "GCOUNT", &rows, error);
    if (code != 0)
        return code;
    if (first_axis != 0 || strcmp(aom_keyword_text(self->fits, "GROUPS").text, "T") != 0)
        return aom_fail(error, EINVAL, "is not UVFITS: its first HDU holds no random groups");
    if (bits > 0)
        return aom_fail(error, ENOTSUP, "holds integers (BITPIX %.0f); save it with floats", bits);
    if (rows < 1)
        return aom_fail(error, EINVAL, "has no rows");
    if (rows > AOM_MAX_UVFITS_ROWS || parameters < 0 || parameters > AOM_UVFITS_MOST_PARAMETERS)
        return aom_fail(error, EFBIG, "has %.0f rows of %.0f parameters; the limits are %d and %d",
                        rows, parameters, AOM_MAX_UVFITS_ROWS, AOM_UVFITS_MOST_PARAMETERS);
    self->rows = (size_t)rows;
    self->parameter_count = (size_t)parameters;
    return 0;
}

/* Every card counts, as cfitsio takes the last of several, and one that is no number as 0. */
static int check_unscaled(fitsfile *fits, aom_error *error)
{
    int status = 0, cards = 0;
    fits_get_hdrspace(fits, &cards, NULL, &status);
    for (int number = 1; number <= cards && status == 0; number++) {
        char card[FLEN_CARD] = "", name[FLEN_KEYWORD] = "";
        fits_read_record(fits, number, card, &status);
        fits_get_keyname(card, name, &(int){0}, &(int){0});
        bool scale = strcasecmp(name, "BSCALE") == 0;
        if (!scale && strcasecmp(name, "BZERO") != 0)
            continue;
        double value = NAN;
        fits_movabs_key(fits, number, &status);
        if (aom_keyword_number(fits, name, &value, error) != 0 || value != scale)
            return aom_fail(error, ENOTSUP,
                            "its %s is not %d; save it with floats that are not scaled", name,
                            scale);
    }
    return status != 0 ? aom_fits_fail(status, 0, error) : 0;
}

int aom_uvfits_take_header(aom_uvfits *self, aom_error *error)
{
    int status = 0;
    if (fits_movabs_hdu(self->fits, 1, NULL, &status) != 0)
        return aom_fits_fail(status, 0, error);
    int code = take_sizes(self, error);
    if (code == 0)
        code = check_unscaled(self->fits, error);
    if (code == 0)
        code = take_axes(self, error);
    if (code == 0)
        code = take_parameters(self, error);
    if (code == 0)
        code = aom_keyword_number(self->fits, "INTTIME", &self->duration, error);
    if (code == 0)
        code = aom_keyword_number(self->fits, "LSTSHIFT", &self->lst_shift, error);
    /* WODEN's keyword, and that of older pyuvdata. Without either, the antenna table tells. */
    aom_keyword order = aom_keyword_text(self->fits, "IAUORDER");
    aom_keyword side = aom_keyword_text(self->fits, "XORIENT");
    self->oriented = *order.text || *side.text;
    self->grid.east_west =
        *order.text ? *order.text == 'F' : *side.text == 'e' || *side.text == 'E';
    return code;
}

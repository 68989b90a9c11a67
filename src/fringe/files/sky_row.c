/* One row of a sky table as a component. Only the cells that its types call for are looked at. */
#include <string.h>
#include <strings.h>

#include "fringe/files/sky_columns.h"
#include "fringe/numbers.h"

/* Keeps the first fault, so that cells can be taken one after another. */
typedef struct reading {
    aom_sky_columns *columns;
    size_t row;
    int code;
    aom_error *error;
} reading;

/* The cause is already in the error. */
static void blame(reading *self, const aom_column *column)
{
    const char *name = self->columns->texts[AOM_SKY_NAME][self->row].text;
    self->code = aom_fail_within(self->error, EINVAL, "row %zu%s%.60s%s, column %s",
                                 self->columns->first + self->row + 1, *name ? " (" : "", name,
                                 *name ? ")" : "", column->name.text);
}

#define REFUSE(self, column, ...)                                                                  \
    do {                                                                                           \
        if ((self)->code == 0) {                                                                   \
            aom_error_set((self)->error, EINVAL, __VA_ARGS__);                                     \
            blame(self, column);                                                                   \
        }                                                                                          \
    } while (0)

static const aom_column *column_of(const reading *self, size_t which)
{
    return &self->columns->numbers[which].column;
}

static bool has(const reading *self, size_t which)
{
    return column_of(self, which)->number != 0;
}

static double cell(const reading *self, size_t which)
{
    return self->columns->numbers[which].cells[self->row];
}

static double number(reading *self, size_t which, const char *user)
{
    if (!has(self, which))
        REFUSE(self, column_of(self, which), "%s needs this column, and the table lacks it", user);
    else if (isnan(cell(self, which)))
        REFUSE(self, column_of(self, which), "is empty or NaN, and %s needs a number", user);
    else if (isinf(cell(self, which)))
        REFUSE(self, column_of(self, which), "is infinite");
    return cell(self, which) * self->columns->numbers[which].scale;
}

static const char *word(const reading *self, aom_sky_word which)
{
    return self->columns->texts[which][self->row].text;
}

static bool says(const reading *self, aom_sky_word which, const char *one, const char *other)
{
    return strcasecmp(word(self, which), one) == 0 || strcasecmp(word(self, which), other) == 0;
}

static void take_place(reading *self, aom_component *component)
{
    component->ra = number(self, AOM_SKY_RA, "a component");
    component->dec = number(self, AOM_SKY_DEC, "a component");
    /* As float32, a right angle in radians is a little more than one. */
    if (fabs(component->dec) > (float)M_PI_2)
        REFUSE(self, column_of(self, AOM_SKY_DEC), "%.10g is beyond a pole",
               cell(self, AOM_SKY_DEC));
    component->dec = fmax(-M_PI_2, fmin(component->dec, M_PI_2));
}

static double width(reading *self, aom_sky_number which, const char *user)
{
    double value = number(self, which, user);
    if (value < 0)
        REFUSE(self, column_of(self, which), "the width %g is negative", cell(self, which));
    return value;
}

static void take_shape(reading *self, aom_component *component)
{
    const aom_column *type = &self->columns->words[AOM_SKY_COMP_TYPE];
    if (type->number == 0) {
        if (cell(self, AOM_SKY_MAJOR) > 0 || cell(self, AOM_SKY_MINOR) > 0)
            REFUSE(self, type, "a component with a width needs this column, to say P, G or S");
        return;
    }
    if (says(self, AOM_SKY_COMP_TYPE, "P", "point"))
        return;
    bool gaussian = says(self, AOM_SKY_COMP_TYPE, "G", "gaussian");
    if (!gaussian && !says(self, AOM_SKY_COMP_TYPE, "S", "shapelet"))
        REFUSE(self, type, "\"%s\" is no type; give P, G or S", word(self, AOM_SKY_COMP_TYPE));
    const char *user = gaussian ? "a Gaussian" : "a shapelet";
    component->shape = gaussian ? AOM_GAUSSIAN : AOM_SHAPELET;
    component->major = width(self, AOM_SKY_MAJOR, user);
    component->minor = width(self, AOM_SKY_MINOR, user);
    bool round = gaussian && component->major == component->minor;
    component->angle = round && isnan(cell(self, AOM_SKY_PA)) ? 0 : number(self, AOM_SKY_PA, user);
}

static size_t count_listed(const reading *self)
{
    size_t count = 0;
    for (size_t i = AOM_SKY_NUMBERS; i < self->columns->number_count; i++)
        count += !isnan(cell(self, i));
    return count;
}

static void take_list(reading *self, aom_component *component)
{
    aom_sky_columns *columns = self->columns;
    component->points = columns->points;
    for (size_t i = AOM_SKY_NUMBERS; i < columns->number_count; i++)
        if (!isnan(cell(self, i)))
            columns->points[component->point_count++] =
                (aom_flux_point){columns->numbers[i].frequency, number(self, i, "a list")};
    if (component->point_count == 0)
        REFUSE(self, &columns->words[AOM_SKY_MOD_TYPE],
               "\"%s\" means a list, and the row has no flux in any column INT_FLX<MHz>",
               word(self, AOM_SKY_MOD_TYPE));
}

/* Without a unit, a large number can only be Hz, and 200 only the format's own MHz. */
static double reference_frequency(reading *self)
{
    const aom_column *column = column_of(self, AOM_SKY_REFERENCE);
    double given = cell(self, AOM_SKY_REFERENCE);
    double scale = self->columns->numbers[AOM_SKY_REFERENCE].scale;
    if (isnan(given) || (scale == 0 && given * 1e6 == AOM_SKY_FREQUENCY))
        return AOM_SKY_FREQUENCY;
    if (given <= 0 || isinf(given))
        REFUSE(self, column, "%g is no frequency", given);
    else if (scale == 0 && given < 1e6)
        REFUSE(self, column, "%g may be MHz or GHz; give the column a unit", given);
    return scale == 0 ? given : given * scale;
}

/* The same spectrum, by its flux and its slope at AOM_SKY_FREQUENCY. */
static void move_law(reading *self, aom_component *component)
{
    double shift = log(AOM_SKY_FREQUENCY / reference_frequency(self));
    double factor = exp((component->index + component->curvature * shift) * shift);
    component->flux *= factor;
    component->index += 2 * shift * component->curvature;
    if (!isnormal(factor) || !isfinite(component->flux) || !isfinite(component->index))
        REFUSE(self, column_of(self, AOM_SKY_REFERENCE),
               "from there, the law's flux at %g MHz is out of range", AOM_SKY_FREQUENCY / 1e6);
}

static void take_spectrum(reading *self, aom_component *component)
{
    const aom_column *type = &self->columns->words[AOM_SKY_MOD_TYPE];
    bool plain = says(self, AOM_SKY_MOD_TYPE, "pl", "power_law");
    bool curved = says(self, AOM_SKY_MOD_TYPE, "cpl", "curved_power_law");
    bool listed = says(self, AOM_SKY_MOD_TYPE, "nan", "list");
    if (type->number == 0) {
        plain = !isnan(cell(self, AOM_SKY_NORM_PL));
        curved = !isnan(cell(self, AOM_SKY_NORM_CPL));
        listed = count_listed(self) > 0;
        if (plain + curved + listed > 1)
            REFUSE(self, type,
                   "a row with several spectra needs this column, to say pl, cpl or nan");
        else if (plain + curved + listed == 0)
            REFUSE(self, column_of(self, AOM_SKY_NORM_PL),
                   "there is no flux here, in NORM_COMP_CPL or in any column INT_FLX<MHz>");
    }
    if (plain) {
        component->flux = number(self, AOM_SKY_NORM_PL, "a power law");
        component->index = number(self, AOM_SKY_ALPHA_PL, "a power law");
    } else if (curved) {
        component->flux = number(self, AOM_SKY_NORM_CPL, "a curved power law");
        component->index = number(self, AOM_SKY_ALPHA_CPL, "a curved power law");
        component->curvature = number(self, AOM_SKY_CURVE_CPL, "a curved power law");
    } else if (listed) {
        take_list(self, component);
    } else {
        REFUSE(self, type, "\"%s\" is no type; give pl, cpl or nan", word(self, AOM_SKY_MOD_TYPE));
    }
    if ((plain || curved) && has(self, AOM_SKY_REFERENCE))
        move_law(self, component);
}

static double fraction(reading *self, aom_sky_word type, aom_sky_number which)
{
    const aom_column *column = &self->columns->words[type];
    bool given =
        column->number == 0 ? !isnan(cell(self, which)) : says(self, type, "pf", "fraction");
    if (given) {
        double value = number(self, which, "a polarised fraction");
        if (fabs(value) > 1)
            REFUSE(self, column_of(self, which),
                   "the fraction %.10g is more than the whole flux; per cent need the unit %%",
                   value);
        return value;
    }
    if (*word(self, type) && !says(self, type, "none", "N/A"))
        REFUSE(
            self, column,
            "polarisation of the type \"%s\" is not modelled; give pf with %s, or leave the cell "
            "empty",
            word(self, type), column_of(self, which)->name.text);
    return 0;
}

static void take_polarisation(reading *self, aom_component *component)
{
    const char *user = "linear polarisation";
    component->circular = fraction(self, AOM_SKY_V_MOD_TYPE, AOM_SKY_V_FRACTION);
    component->linear = fraction(self, AOM_SKY_LIN_MOD_TYPE, AOM_SKY_LIN_FRACTION);
    if (component->linear != 0 && has(self, AOM_SKY_RM))
        component->rotation_measure = number(self, AOM_SKY_RM, user);
    if (component->linear != 0 && has(self, AOM_SKY_POL_ANGLE))
        component->linear_angle = number(self, AOM_SKY_POL_ANGLE, user);
}

int aom_sky_row_take(aom_sky_columns *self, size_t row, aom_component *component, aom_error *error)
{
    reading now = {.columns = self, .row = row, .error = error};
    *component = (aom_component){.shape = AOM_POINT};
    take_place(&now, component);
    take_shape(&now, component);
    take_spectrum(&now, component);
    take_polarisation(&now, component);
    if (component->shape == AOM_SHAPELET && !*word(&now, AOM_SKY_NAME))
        REFUSE(&now, &self->words[AOM_SKY_NAME],
               "a shapelet needs a name, by which its terms are found");
    return now.code;
}

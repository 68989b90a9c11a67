/* The keys of a telescope's description. */
#include <math.h>
#include <string.h>

#include "recon/description.h"

#define AT(field) offsetof(aom_description, telescope.field)
/* The ranges are wide enough for a bench and for any telescope, and catch some wrong units.
 * aom_telescope_check has the last word. */
#define LENGTH(field) AOM_OPTION_REAL, AT(field), .least = 1e-6, .most = 1000
#define WAVELENGTH(field) AOM_OPTION_REAL, AT(field), .least = 1e-7, .most = 1e-3
#define HEIGHT(field) AOM_OPTION_REAL, AT(field), .least = -1e5, .most = 1e5
#define FRACTION(field) AOM_OPTION_REAL, AT(field), .most = 1
#define ACROSS(field, limit) AOM_OPTION_INTEGER, AT(field), .least = 1, .most = (limit)
#define DIRECTION(field) AOM_OPTION_PAIR, AT(field), .least = -3600, .most = 3600
#define PACKING(field) AOM_OPTION_CHOICE, AT(field), .choices = packings
#define LIST(count, type, limit)                                                                   \
    AOM_OPTION_GROUPS, AT(count), .stride = sizeof(type), .most = (limit)

static const char *const influences[] = {
    [AOM_INFLUENCE_GAUSSIAN] = "gaussian", [AOM_INFLUENCE_BILINEAR] = "bilinear", NULL};
static const char *const packings[] = {[AOM_PACK_VALID] = "valid", [AOM_PACK_GRID] = "grid", NULL};

/* clang-format off */
const aom_option aom_description_keys[] = {
    {"pupil.diameter", LENGTH(pupil.diameter), .required = true, .help = "In metres."},
    {"pupil.obstruction", AOM_OPTION_REAL, AT(pupil.obstruction), .most = 0.99,
     .help = "The central obstruction's diameter over the pupil's."},
    {"pupil.mask", AOM_OPTION_PATH, offsetof(aom_description, mask_path),
     .help = "In place of the disc: a square image of the transmission, from 0 to 1, whose side is "
             "`diameter`."},

    {"sensors", LIST(sensors, aom_sensor, AOM_MAX_SENSORS), .required = true,
     .help = "Shack-Hartmann sensors, in the order of their slopes."},
    {"sensors.subapertures", ACROSS(sensor[0].subapertures, 1024), .required = true,
     .help = "How many lie across the square grid."},
    {"sensors.pitch", LENGTH(sensor[0].pitch),
     .help = "A subaperture's side, in metres. Default: `diameter / subapertures`."},
    {"sensors.illumination", FRACTION(sensor[0].illumination),
     .help = "A subaperture is valid if at least this much of it is lit."},
    {"sensors.star", DIRECTION(sensor[0].star),
     .help = "The guide star's x and y, in arcseconds from the axis."},
    {"sensors.noise", AOM_OPTION_REAL, AT(sensor[0].noise), .most = 1e4,
     .help = "The rms error of one slope, in arcseconds."},

    {"mirror.actuators", ACROSS(mirror.actuators, 1025), .required = true,
     .help = "How many lie across the square grid."},
    {"mirror.pitch", LENGTH(mirror.pitch),
     .help = "In metres. Default: `diameter / (actuators - 1)`."},
    {"mirror.influence", AOM_OPTION_CHOICE, AT(mirror.influence), .choices = influences,
     .help = "The shape that one actuator gives."},
    {"mirror.coupling", FRACTION(mirror.coupling),
     .help = "The Gaussian's height at the next actuator."},
    {"mirror.height", HEIGHT(mirror.height),
     .help = "To which the mirror is conjugate, in metres."},
    {"mirror.margin", AOM_OPTION_REAL, AT(mirror.margin), .most = 100,
     .help = "An actuator is valid if light passes within so many pitches of it."},

    {"atmosphere.r0", LENGTH(atmosphere.r0),
     .help = "Fried's parameter along the line of sight, in metres. Give this or `seeing`."},
    {"atmosphere.seeing", AOM_OPTION_REAL, offsetof(aom_description, seeing), .least = 1e-3,
     .most = 1e4, .help = "`0.98 wavelength / r0`, in arcseconds, and always at 500 nm."},
    {"atmosphere.wavelength", WAVELENGTH(atmosphere.wavelength),
     .help = "Of `r0` and of covariances, in metres."},
    {"atmosphere.L0", AOM_OPTION_REAL, AT(atmosphere.outer_scale), .least = 1e-6, .most = INFINITY,
     .help = "The outer scale, in metres."},

    {"layers", LIST(atmosphere.layers, aom_layer, AOM_MAX_LAYERS),
     .help = "Of turbulence. Default: one, on the ground."},
    {"layers.height", HEIGHT(atmosphere.layer[0].height), .required = true,
     .help = "Along the line of sight, in metres."},
    {"layers.fraction", FRACTION(atmosphere.layer[0].fraction), .required = true,
     .help = "Its share of the turbulence. They must add up to 1, within 1 %."},

    {"science.wavelength", WAVELENGTH(science.wavelength),
     .help = "Of predicted errors, in metres."},
    {"targets", LIST(science.targets, aom_target, AOM_MAX_TARGETS),
     .help = "Where the correction matters. Default: on the axis."},
    {"targets.direction", DIRECTION(science.target[0].direction),
     .help = "x and y, in arcseconds from the axis."},
    {"targets.weight", AOM_OPTION_REAL, AT(science.target[0].weight), .most = 1e6,
     .help = "In the mean that the matrix minimises. With 0, its error is only predicted."},

    {"vectors.slopes", PACKING(vectors.slopes),
     .help = "Whether a frame has only the valid subapertures, or all of the grid."},
    {"vectors.commands", PACKING(vectors.commands), .help = "Likewise for the actuators."},
    {"vectors.interleaved", AOM_OPTION_FLAG, AT(vectors.interleaved),
     .help = "A sensor's slopes come as x, y, x, y, and not as all x and then all y."},
    {"vectors.slope_unit", AOM_OPTION_REAL, AT(vectors.slope_unit), .least = -1e6, .most = 1e6,
     .help = "Arcseconds for a slope of 1, such as a pixel's scale."},
    {"vectors.command_unit", AOM_OPTION_REAL, AT(vectors.command_unit), .least = -1, .most = 1,
     .help = "Metres of optical path for a command of 1: 2e-6 for micrometres of surface."},

    {"sampling.points", AOM_OPTION_INTEGER, AT(sampling.points), .least = 2, .most = 8192,
     .help = "Across the grid on which the phase is known. Default: four to the finest pitch."},
    {"sampling.pitch", LENGTH(sampling.pitch), .help = "In metres. Default: `diameter / points`."},
    {.help = "aomatmul-recon keys"},
};
/* clang-format on */

static bool add_member(json_t *group, const aom_option *key, const void *values)
{
    json_t *value = aom_option_get(key, values);
    return json_is_null(value) || json_object_set_new(group, strchr(key->key, '.') + 1, value) == 0;
}

static bool add_list(json_t *root, const aom_option *list, const char *values)
{
    json_t *groups = json_array();
    bool ok = json_object_set_new(root, list->key, groups) == 0;
    for (int i = 0; ok && i < *(const int *)(values + list->offset); i++) {
        json_t *group = json_object();
        ok = json_array_append_new(groups, group) == 0;
        for (const aom_option *key = list + 1; ok && aom_option_list(list, key) == list; key++)
            ok = add_member(group, key, values + (size_t)i * list->stride);
    }
    return ok;
}

static bool add_key(json_t *root, const aom_option *key, const void *values)
{
    size_t length = strcspn(key->key, ".");
    if (!json_object_getn(root, key->key, length))
        json_object_setn_new(root, key->key, length, json_object());
    return add_member(json_object_getn(root, key->key, length), key, values);
}

json_t *aom_description_json(const aom_description *description)
{
    json_t *root = json_object();
    bool ok = true;
    for (const aom_option *key = aom_description_keys; ok && key->key; key++) {
        if (key->kind == AOM_OPTION_GROUPS)
            ok = add_list(root, key, (const char *)description);
        else if (!aom_option_list(aom_description_keys, key))
            ok = add_key(root, key, description);
    }
    if (!ok)
        json_decref(root);
    return ok ? root : NULL;
}

void aom_description_print_keys(FILE *out)
{
    aom_description defaults = {0};
    aom_telescope_init(&defaults.telescope);
    fputs("| Key | Values, default first | Meaning |\n|---|---|---|\n", out);
    for (const aom_option *key = aom_description_keys; key->key; key++) {
        aom_option row = *key;
        json_t *value = aom_option_get(key, &defaults);
        row.fallback = json_is_true(value) ? 1 : json_number_value(value);
        json_decref(value);
        fprintf(out, "| `%s` | ", row.key);
        aom_option_print_values(out, &row);
        fprintf(out, " | %s |\n", row.help);
    }
}

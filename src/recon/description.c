#include "recon/description.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/convert.h"
#include "array/shape.h"

#define SEEING_WAVELENGTH 500e-9
#define FIELD_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_.[]"

/* It depends on the wavelength alone, since r0 goes as its power 6/5. */
static double seeing_times_r0(const aom_atmosphere *atmosphere)
{
    return 0.98 * SEEING_WAVELENGTH / AOM_ARCSECOND *
           pow(atmosphere->wavelength / SEEING_WAVELENGTH, 1.2);
}

void aom_description_set_r0(aom_description *description, double r0)
{
    description->telescope.atmosphere.r0 = r0;
    description->seeing = seeing_times_r0(&description->telescope.atmosphere) / r0;
}

void aom_description_set_seeing(aom_description *description, double seeing)
{
    description->telescope.atmosphere.r0 =
        seeing_times_r0(&description->telescope.atmosphere) / seeing;
    description->seeing = seeing;
}

static int fail_at(const aom_description *self, const char *key, int index, int code,
                   aom_error *error)
{
    return aom_fail_within(error, code, "%s: %s",
                           aom_document_find(&self->document, key, index).text, key);
}

/* Turns a field's name, such as "sensor[1].noise", into its key. Returns the index, or 0. */
static int translate(const char *field, char *key, size_t size)
{
    static const char *const names[][2] = {
        {"sensors", "sensors"},
        {"sensor", "sensors"},
        {"atmosphere.layers", "layers"},
        {"atmosphere.layer", "layers"},
        {"science.targets", "targets"},
        {"science.target", "targets"},
        {"pupil.mask_size", "pupil.mask"},
        {"atmosphere.outer_scale", "atmosphere.L0"},
    };
    size_t stem = strcspn(field, "[");
    const char *close = strchr(field, ']');
    snprintf(key, size, "%s", field);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i][0]) == stem && strncmp(field, names[i][0], stem) == 0)
            snprintf(key, size, "%s%s", names[i][1], close ? close + 1 : "");
    return close ? (int)strtol(field + stem + 1, NULL, 10) : 0;
}

/* The key, or the group, that a name is or begins with. */
static bool cut_to_key(char *name)
{
    for (char *dot; true; *dot = '\0') {
        for (const aom_option *key = aom_description_keys; key->key; key++)
            if (strcmp(key->key, name) == 0 || aom_option_in_group(key, name))
                return true;
        if (!(dot = strrchr(name, '.')))
            return false;
    }
}

int aom_description_blame(const aom_description *description, int code, aom_error *error)
{
    if (code != EINVAL || !error)
        return code;
    char field[64], key[96];
    size_t length = strspn(error->message, FIELD_LETTERS);
    snprintf(field, sizeof field, "%.*s", (int)length, error->message);
    int index = translate(field, key, sizeof key);
    if (!cut_to_key(key))
        return code;
    const char *rest = error->message + length + strspn(error->message + length, ": ");
    memmove(error->message, rest, strlen(rest) + 1);
    return fail_at(description, key, index, code, error);
}

static int settle_seeing(aom_description *self, aom_error *error)
{
    double r0 = self->telescope.atmosphere.r0;
    if (r0 > 0 && self->seeing > 0)
        return fail_at(self, "atmosphere.seeing", 0,
                       aom_fail(error, EINVAL, "says the same as `r0`; give only one of them"),
                       error);
    if (r0 > 0)
        aom_description_set_r0(self, r0);
    else if (self->seeing > 0)
        aom_description_set_seeing(self, self->seeing);
    else
        return aom_fail(error, EINVAL,
                        "%s: the key `atmosphere.r0` is missing; give it or `seeing`",
                        aom_document_find(&self->document, "atmosphere", 0).text);
    return 0;
}

static int load_mask(aom_description *self, aom_error *error)
{
    int code = aom_array_load(self->mask_path, &self->mask, NULL, error);
    if (code != 0)
        return code;
    const aom_shape *shape = &self->mask.shape;
    size_t side = shape->length[shape->axes - 1];
    if (shape->axes < 2 || shape->length[shape->axes - 2] != side ||
        aom_shape_count(shape) != side * side)
        return aom_fail(error, EINVAL, "%s has the shape %s, and must be one square image",
                        self->mask_path, aom_shape_format(shape).text);
    code = aom_array_retype(&self->mask, AOM_FLOAT32, error);
    if (code != 0)
        return aom_fail_within(error, code, "%s", self->mask_path);
    self->telescope.pupil.mask = self->mask.data;
    self->telescope.pupil.mask_size = side;
    return 0;
}

static int read_keys(aom_description *self, aom_error *error)
{
    aom_origin origins[AOM_DESCRIPTION_KEYS] = {0};
    aom_telescope_init(&self->telescope);
    int code = aom_document_read(&self->document, config_root_setting(&self->document.tree), NULL,
                                 aom_description_keys, self, origins, error);
    if (code == 0)
        code = settle_seeing(self, error);
    if (code != 0)
        return code;
    code = self->mask_path[0] ? load_mask(self, error) : 0;
    if (code != 0)
        return fail_at(self, "pupil.mask", 0, code, error);
    return aom_description_blame(self, aom_telescope_check(&self->telescope, error), error);
}

int aom_description_read(const char *path, aom_description **description, aom_error *error)
{
    *description = NULL;
    aom_description *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    int code = aom_document_open(&self->document, path, error);
    if (code == 0)
        code = read_keys(self, error);
    if (code == 0)
        *description = self;
    else
        aom_description_free(self);
    return code;
}

void aom_description_free(aom_description *description)
{
    if (!description)
        return;
    aom_document_close(&description->document);
    aom_array_free(&description->mask);
    free(description);
}

const char *aom_description_file(const aom_description *description, size_t index)
{
    const aom_transcript *text = &description->document.transcript;
    if (index < text->passages)
        return text->passage[index].path;
    return index == text->passages && description->mask_path[0] ? description->mask_path : NULL;
}

int aom_telescope_load(const char *path, aom_telescope **telescope, aom_error *error)
{
    aom_description *description = NULL;
    int code = aom_description_read(path, &description, error);
    *telescope = (aom_telescope *)description;
    return code;
}

void aom_telescope_free(aom_telescope *telescope)
{
    aom_description_free((aom_description *)telescope);
}

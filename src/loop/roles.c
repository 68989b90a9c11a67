#include "loop/roles.h"

#include <string.h>

const aom_array_role aom_array_roles[AOM_ARRAY_KEYS] = {
    [AOM_KEY_MATRIX] = {"matrix", AOM_INPUTS, AOM_MODES, "orientation"},
    [AOM_KEY_PROJECTION] = {"projection", AOM_MODES, AOM_OUTPUTS, "projection_orientation"},
    [AOM_KEY_RESPONSE] = {"polc.response", AOM_OUTPUTS, AOM_INPUTS, "polc.orientation"},
    [AOM_KEY_REFERENCE] = {.key = "reference", .over = AOM_INPUTS},
    [AOM_KEY_DARK] = {.key = "dark", .over = AOM_INPUTS},
    [AOM_KEY_FLAT] = {.key = "flat", .over = AOM_INPUTS},
    [AOM_KEY_MASK] = {.key = "mask", .over = AOM_INPUTS},
    [AOM_KEY_GAIN] = {.key = "filter.gain", .over = AOM_MODES},
    [AOM_KEY_MULT] = {.key = "filter.mult", .over = AOM_MODES},
    [AOM_KEY_LIMIT] = {.key = "filter.limit", .over = AOM_MODES},
    [AOM_KEY_OFFSET] = {.key = "offset", .over = AOM_OUTPUTS},
    [AOM_KEY_MIN] = {.key = "clip.min", .over = AOM_OUTPUTS},
    [AOM_KEY_MAX] = {.key = "clip.max", .over = AOM_OUTPUTS},
    [AOM_KEY_STEP] = {.key = "clip.step", .over = AOM_OUTPUTS},
};

int aom_array_key_find(const char *key)
{
    for (int i = 0; i < AOM_ARRAY_KEYS; i++)
        if (strcmp(aom_array_roles[i].key, key) == 0)
            return i;
    return -1;
}

#include "ctl/change/files.h"

#include <stdio.h>

#include "ctl/fields.h"

aom_side ctl_side_of(const json_t *loop, const char *role)
{
    const json_t *described = json_object_get(loop, role);
    aom_side side = {.shape = ctl_shape_at(described, "shape")};
    snprintf(side.label, sizeof side.label, "%s stream \"%s\"", role,
             ctl_text_at(described, "stream"));
    return side;
}

int ctl_add_matrix(aom_message *request, const char *key, const char *path,
                   const aom_matrix_job *job, aom_reading *reading, aom_error *error)
{
    aom_readings readings;
    int code = aom_matrix_readings(path, job, &readings, error);
    if (code != 0)
        return code;
    if (readings.each[0].hdu != readings.each[readings.count - 1].hdu)
        return aom_readings_require_one(path, &readings, error);
    *reading = readings.each[0];
    if (readings.count > 1)
        *reading = (aom_reading){.hdu = reading->hdu, .shape = reading->shape};
    aom_array array;
    code = aom_matrix_load(path, reading, &array, error);
    if (code == 0)
        code = aom_request_add_array(request, key, &array, reading->orientation, error);
    aom_array_free(&array);
    return code;
}

int ctl_add_vector(aom_message *request, const char *key, const char *path, const aom_side *side,
                   aom_reading *reading, aom_error *error)
{
    aom_array array;
    int code = aom_vector_load(path, side, &array, &reading->hdu, error);
    reading->shape = array.shape;
    if (code == 0)
        code = aom_request_add_array(request, key, &array, AOM_ORIENTATION_AUTO, error);
    aom_array_free(&array);
    return code;
}

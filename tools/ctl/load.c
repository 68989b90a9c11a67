/* Reading a file for a running loop, and sending it. */
#include <stdio.h>
#include <string.h>

#include "array/fit.h"
#include "array/json.h"
#include "array/shape.h"
#include "base/names.h"
#include "ctl/ctl.h"
#include "ctl/report.h"

typedef struct loaded {
    aom_array array;
    int hdu;
    aom_orientation orientation;
} loaded;

static aom_side side_of(const json_t *loop, const char *role)
{
    aom_side side = {0};
    const json_t *described = json_object_get(loop, role);
    const char *stream = json_string_value(json_object_get(described, "stream"));
    if (aom_shape_from_json(json_object_get(described, "shape"), &side.shape, NULL) != 0)
        side.shape = (aom_shape){0};
    snprintf(side.label, sizeof side.label, "%s stream \"%s\"", role, stream ? stream : "");
    return side;
}

static int fetch_job(ctl_session *session, const char *name, aom_matrix_job *job, aom_error *error)
{
    json_t *status = NULL;
    int code = ctl_fetch_status(session, name, &status, error);
    if (code != 0)
        return code;
    const json_t *loop = json_array_get(json_object_get(status, "loops"), 0);
    const char *configured =
        json_string_value(json_object_get(json_object_get(loop, "settings"), "orientation"));
    int orientation = session->orientation;
    if (orientation == AOM_ORIENTATION_AUTO && configured)
        aom_name_find(aom_orientation_names, configured, &orientation, NULL);
    *job = (aom_matrix_job){side_of(loop, "input"), side_of(loop, "output"), orientation};
    json_decref(status);
    return 0;
}

/* If only the way round is open, that is left to the daemon, which may yet learn it. */
static int read_matrix(const char *path, const aom_matrix_job *job, loaded *file, aom_error *error)
{
    aom_readings readings;
    int code = aom_matrix_readings(path, job, &readings, error);
    if (code != 0)
        return code;
    bool known = job->inputs.shape.axes > 0 && job->outputs.shape.axes > 0;
    if (known || readings.each[0].hdu != readings.each[readings.count - 1].hdu)
        code = aom_readings_require_one(path, &readings, error);
    file->hdu = readings.each[0].hdu;
    file->orientation = readings.count == 1 ? readings.each[0].orientation : AOM_ORIENTATION_AUTO;
    return code != 0 ? code : aom_matrix_load(path, readings.each, &file->array, error);
}

static void report(const char *key, const char *path, const loaded *file, const json_t *loop)
{
    ctl_print("%s: loaded %s %s", json_string_value(json_object_get(loop, "name")), key, path);
    if (file->hdu >= 0)
        printf(", HDU %d", file->hdu);
    printf(", shape %s", aom_shape_format(&file->array.shape).text);
    if (file->orientation != AOM_ORIENTATION_AUTO)
        printf(", read %s", aom_orientation_names[file->orientation]);
    if (strcmp(key, "matrix") == 0)
        printf("; generation %lld",
               json_integer_value(json_object_get(json_object_get(loop, "matrix"), "generation")));
    putchar('\n');
}

static int load(ctl_session *session, const char *loop, const char *key, const char *path,
                aom_error *error)
{
    aom_matrix_job job;
    loaded file = {0};
    int code = fetch_job(session, loop, &job, error);
    if (code == 0)
        code = strcmp(key, "matrix") == 0
                   ? read_matrix(path, &job, &file, error)
                   : aom_vector_load(path, &job.inputs, &file.array, &file.hdu, error);
    aom_message request = aom_request_create("load", loop);
    if (code == 0)
        code = aom_request_add_array(&request, key, &file.array, file.orientation, error);
    aom_shape shape = file.array.shape;
    aom_array_free(&file.array);
    file.array.shape = shape;

    json_t *result = NULL;
    if (code == 0 && aom_control_call(session->control, &request, &result, error) != 0)
        code = aom_fail_within(error, error->code, "%s", path);
    if (code == 0 && session->json)
        ctl_print_json(result);
    else if (code == 0)
        report(key, path, &file, result);
    aom_message_clear(&request);
    json_decref(result);
    return code;
}

int ctl_load_matrix(ctl_session *session, char **words, aom_error *error)
{
    return load(session, words[0], "matrix", words[1], error);
}

int ctl_load_reference(ctl_session *session, char **words, aom_error *error)
{
    return load(session, words[0], "reference", words[1], error);
}

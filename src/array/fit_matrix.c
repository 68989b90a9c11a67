/* The ways in which an array can be a matrix. */
#include <stdio.h>
#include <string.h>

#include "array/array.h"
#include "array/file.h"
#include "array/fit.h"
#include "array/limits.h"
#include "array/shape.h"
#include "base/error.h"

const char *const aom_orientation_names[] = {"auto", "outputs-first", "inputs-first", NULL};

/* The first axis of length one; false if there is none. */
static bool drop_unit_axis(aom_shape *shape)
{
    for (int axis = 0; axis < shape->axes; axis++)
        if (shape->length[axis] == 1) {
            memmove(shape->length + axis, shape->length + axis + 1,
                    (size_t)(--shape->axes - axis) * sizeof *shape->length);
            return true;
        }
    return false;
}

/* Without as many axes of length one as it takes to leave no more than `axes`. */
static aom_shape reduced(aom_shape shape, int axes)
{
    while (shape.axes > axes && drop_unit_axis(&shape))
        continue;
    return shape;
}

/* False if the array is no matrix. */
static bool read_as(const aom_image *image, aom_orientation orientation, aom_reading *reading)
{
    aom_shape shape = reduced(image->shape, 3);
    const size_t *length = shape.length;
    int axes = shape.axes;
    if (aom_shape_count(&shape) == 0 || axes > 3)
        return false;
    aom_shape first = {1, {axes == 1 ? 1 : length[0]}}, rest = {1, {length[axes - 1]}};
    if (axes == 3)
        rest = (aom_shape){2, {length[1], length[2]}};
    bool outputs_first = orientation == AOM_OUTPUTS_FIRST;
    *reading = (aom_reading){.hdu = image->hdu,
                             .shape = image->shape,
                             .orientation = orientation,
                             .inputs = outputs_first ? rest : first,
                             .outputs = outputs_first ? first : rest};
    return true;
}

static bool side_fits(const aom_shape *shape, const aom_side *side)
{
    return side->shape.axes == 0 || aom_shape_fits(shape, &side->shape);
}

static bool is_within_limits(const aom_reading *reading)
{
    return aom_shape_count(&reading->inputs) <= AOM_MAX_SIDE &&
           aom_shape_count(&reading->outputs) <= AOM_MAX_SIDE;
}

typedef struct search {
    const aom_image *images;
    size_t count;
    bool reshapable; /* they are yet to be loaded */
    bool unlimited;
} search;

/* `found` is as for collect, before and after. */
static size_t collect_image(const search *within, const aom_image *image, const aom_matrix_job *job,
                            size_t found, aom_readings *readings)
{
    for (aom_orientation way = AOM_OUTPUTS_FIRST; way <= AOM_INPUTS_FIRST; way++) {
        aom_reading reading;
        if ((job->orientation != AOM_ORIENTATION_AUTO && job->orientation != way) ||
            !read_as(image, way, &reading) || !side_fits(&reading.inputs, &job->inputs) ||
            !side_fits(&reading.outputs, &job->outputs) ||
            !(within->unlimited || is_within_limits(&reading)))
            continue;
        if (found++ < AOM_MAX_READINGS)
            readings->each[readings->count++] = reading;
        if (aom_shape_count(&reading.shape) == 1)
            break; /* its own transpose */
    }
    return found;
}

/* Counts every reading that fits, and keeps as many as there is room for. */
static size_t collect(const search *within, const aom_matrix_job *job, aom_readings *readings)
{
    size_t found = 0;
    readings->count = 0;
    for (size_t i = 0; i < within->count; i++) {
        aom_image image = within->images[i];
        found = collect_image(within, &image, job, found, readings);
        /* (1, a, b) is one row on a grid, or a matrix that was saved as a cube of one plane. The
         * number of inputs always tells which. */
        aom_shape cube = reduced(image.shape, 3);
        if (!within->reshapable || cube.axes != 3 || cube.length[0] != 1 || cube.length[1] == 1 ||
            cube.length[2] == 1)
            continue;
        image.shape = reduced(cube, 2);
        found = collect_image(within, &image, job, found, readings);
    }
    return found;
}

static aom_side flattened(aom_side side)
{
    if (side.shape.axes > 0)
        side.shape = (aom_shape){1, {aom_shape_count(&side.shape)}};
    return side;
}

static const char *near_miss(const search *within, const aom_matrix_job *job)
{
    aom_readings readings;
    aom_matrix_job looser = *job;
    looser.orientation = AOM_ORIENTATION_AUTO;
    if (collect(within, &looser, &readings) > 0)
        return job->orientation == AOM_OUTPUTS_FIRST
                   ? "; it would fit with orientation = \"inputs-first\""
                   : "; it would fit with orientation = \"outputs-first\"";
    looser.inputs = flattened(job->inputs);
    looser.outputs = flattened(job->outputs);
    if (collect(within, &looser, &readings) > 0)
        return "; the sizes agree but the grid is transposed, so swap the array's last two axes";
    if (collect(within, &(aom_matrix_job){0}, &readings) == 0)
        return "; a matrix has one to three axes, none of them empty";
    return "";
}

typedef struct side_text {
    char text[sizeof(aom_side) + sizeof(aom_shape_text)];
} side_text;

static side_text format_side(const aom_side *side, const char *role)
{
    side_text out = {""};
    if (side->shape.axes > 0)
        snprintf(out.text, sizeof out.text, "%s of shape %s", side->label[0] ? side->label : role,
                 aom_shape_format(&side->shape).text);
    return out;
}

static int find_readings(search within, const aom_matrix_job *job, aom_readings *readings,
                         aom_error *error)
{
    if ((unsigned)job->orientation > AOM_INPUTS_FIRST)
        return aom_fail(error, EINVAL, "%d is not an orientation", (int)job->orientation);
    size_t found = collect(&within, job, readings);
    if (found > AOM_MAX_READINGS) {
        readings->count = 0;
        return aom_fail(error, EINVAL,
                        "too many HDUs could be the matrix; name one by adding \"[%d]\" or another "
                        "number to the path",
                        readings->each[0].hdu);
    }
    if (found > 0)
        return 0;
    within.unlimited = true;
    if (collect(&within, job, readings) > 0) {
        readings->count = 0;
        return aom_fail(error, EFBIG,
                        "a matrix of shape %s has more than the limit of %d inputs or outputs",
                        aom_shape_format(&readings->each[0].shape).text, AOM_MAX_SIDE);
    }
    bool inputs = job->inputs.shape.axes > 0, outputs = job->outputs.shape.axes > 0;
    bool chosen = job->orientation != AOM_ORIENTATION_AUTO;
    return aom_fail(error, EINVAL, "%s %s fit as a matrix%s%s%s%s%s%s%s",
                    aom_images_format(within.images, within.count).text,
                    within.count > 1 ? "do not" : "does not", chosen ? " read " : "",
                    chosen ? aom_orientation_names[job->orientation] : "", inputs ? " from " : "",
                    format_side(&job->inputs, "inputs").text, outputs ? " to " : "",
                    format_side(&job->outputs, "outputs").text, near_miss(&within, job));
}

int aom_matrix_readings(const char *path, const aom_matrix_job *job, aom_readings *readings,
                        aom_error *error)
{
    readings->count = 0;
    aom_array_file file;
    int code = aom_array_file_open(path, &file, error);
    if (!code)
        code = find_readings((search){file.images, file.count, .reshapable = true}, job, readings,
                             error);
    aom_array_file_close(&file);
    return code ? aom_fail_within(error, code, "%s", path) : 0;
}

int aom_shape_readings(const aom_shape *shape, const aom_matrix_job *job, aom_readings *readings,
                       aom_error *error)
{
    aom_image image = {.hdu = -1, .shape = *shape};
    return find_readings((search){.images = &image, .count = 1}, job, readings, error);
}

static int ask_for_orientation(const aom_shape *shape, aom_error *error)
{
    return aom_fail(error, EINVAL,
                    "shape %s fits both ways round; set orientation to \"outputs-first\" if the "
                    "first axis in NumPy's order counts outputs, or to \"inputs-first\" if it "
                    "counts inputs",
                    aom_shape_format(shape).text);
}

int aom_readings_require_one(const char *path, const aom_readings *readings, aom_error *error)
{
    if (readings->count == 1)
        return 0;
    aom_image images[AOM_MAX_READINGS];
    size_t count = 0;
    for (size_t i = 0; i < readings->count; i++)
        if (count == 0 || readings->each[i].hdu != images[count - 1].hdu)
            images[count++] =
                (aom_image){.hdu = readings->each[i].hdu, .shape = readings->each[i].shape};
    if (count == 0)
        return aom_fail(error, EINVAL, "%s: no image fits as the matrix", path);
    if (count == 1)
        return aom_fail_within(error, ask_for_orientation(&images[0].shape, error), "%s", path);
    return aom_fail(error, EINVAL,
                    "%s: several images fit as the matrix: %s; name one, as in \"%s[%d]\"", path,
                    aom_images_format(images, count).text, path, images[0].hdu);
}

int aom_matrix_fit(const aom_shape *shape, const aom_matrix_job *job, aom_reading *reading,
                   aom_error *error)
{
    aom_readings readings;
    int code = aom_shape_readings(shape, job, &readings, error);
    if (code)
        return code;
    if (readings.count > 1)
        return ask_for_orientation(shape, error);
    *reading = readings.each[0];
    return 0;
}

static int read_matrix(aom_array_file *file, const aom_reading *reading, aom_array *array,
                       aom_error *error)
{
    const aom_image *image = NULL;
    for (size_t i = 0; i < file->count; i++)
        if (file->images[i].hdu == reading->hdu)
            image = &file->images[i];
    aom_shape now = image ? reduced(image->shape, reading->shape.axes) : (aom_shape){0};
    if (!image || !aom_shape_equal(&now, &reading->shape))
        return aom_fail(error, EBUSY, "the file changed: it had shape %s and now has %s; try again",
                        aom_shape_format(&reading->shape).text,
                        aom_images_format(file->images, file->count).text);
    int code = aom_array_file_read_finite(file, image, AOM_FLOAT32, array, error);
    if (!code)
        array->shape = now;
    return code;
}

int aom_matrix_load(const char *path, const aom_reading *reading, aom_array *array,
                    aom_error *error)
{
    *array = (aom_array){0};
    aom_array_file file;
    int code = aom_array_file_open(path, &file, error);
    if (!code)
        code = read_matrix(&file, reading, array, error);
    aom_array_file_close(&file);
    return code ? aom_fail_within(error, code, "%s", path) : 0;
}

int aom_array_as_matrix(const aom_array *array, aom_orientation orientation, aom_matrix_view *view,
                        aom_error *error)
{
    if (orientation != AOM_OUTPUTS_FIRST && orientation != AOM_INPUTS_FIRST)
        return aom_fail(error, EINVAL, "the orientation must be outputs-first or inputs-first");
    if (array->type != AOM_FLOAT32)
        return aom_fail(error, EINVAL, "a matrix must be float32, not %s",
                        aom_type_name(array->type));
    aom_reading reading;
    int code = aom_array_require_real(array, error);
    if (!code)
        code = aom_matrix_fit(&array->shape, &(aom_matrix_job){.orientation = orientation},
                              &reading, error);
    if (code)
        return code;
    size_t rows = aom_shape_count(&reading.outputs), columns = aom_shape_count(&reading.inputs);
    bool by_rows = orientation == AOM_OUTPUTS_FIRST;
    *view = (aom_matrix_view){.data = array->data,
                              .rows = rows,
                              .columns = columns,
                              .row_stride = by_rows ? columns : 1,
                              .column_stride = by_rows ? 1 : rows};
    return 0;
}

/* `stream write`: one image of a file, published as one frame. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "array/convert.h"
#include "array/file.h"
#include "array/shape.h"
#include "ctl/stream/actions.h"
#include "kit/print.h"
#include "stream/format.h"

typedef struct transfer {
    const ctl_stream_request *request;
    aom_stream *stream; /* NULL while there is none */
    bool created;
    aom_image image;
    aom_type file_type;
    aom_array frame;
    double rounding; /* the most that conversion changed a value */
    size_t nonfinite;
} transfer;

/* Whether `coarse` is `fine` with some neighbouring axes joined. Their counts must be equal. */
static bool joins_axes(const aom_shape *coarse, const aom_shape *fine)
{
    size_t boundary = 1, reached = 1;
    for (int axis = 0, next = 0; axis < coarse->axes; axis++) {
        boundary *= coarse->length[axis];
        while (reached < boundary && next < fine->axes)
            reached *= fine->length[next++];
        if (reached != boundary)
            return false;
    }
    return true;
}

/* Stricter than aom_shape_fits, since a stream may hold a matrix: (48, 5) is the transpose of the
 * cube (5, 6, 8), and nothing downstream could tell. */
static bool fits(const aom_shape *a, const aom_shape *b)
{
    return aom_shape_count(a) == aom_shape_count(b) && (joins_axes(a, b) || joins_axes(b, a));
}

static int choose_fitting(transfer *job, aom_array_file *file, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(job->stream);
    size_t kept = 0;
    for (size_t i = 0; i < file->count; i++)
        if (fits(&file->images[i].shape, &info->frame_shape))
            file->images[kept++] = file->images[i];
    if (kept == 0)
        return aom_fail(error, EINVAL,
                        "%s %s not fit %sstream \"%s\" of shape %s; reshape the array, or remove "
                        "the stream first",
                        aom_images_format(file->images, file->count).text,
                        file->count > 1 ? "do" : "does", info->ring_depth > 0 ? "a slice of " : "",
                        info->name, aom_shape_format(&info->frame_shape).text);
    if (kept > 1)
        return aom_fail(error, EINVAL, "several images fit: %s; name one, as in \"%s[%d]\"",
                        aom_images_format(file->images, kept).text, job->request->file,
                        file->images[0].hdu);
    job->image = file->images[0];
    return 0;
}

static long double value_at(const aom_array *array, size_t index)
{
    if (array->type == AOM_INT64)
        return ((const int64_t *)array->data)[index];
    if (array->type == AOM_UINT64)
        return ((const uint64_t *)array->data)[index];
    double value;
    aom_convert_to_double(&value, (const char *)array->data + index * aom_type_size(array->type),
                          array->type, 1);
    return value;
}

static void count_nonfinite(transfer *job)
{
    if (aom_array_check_finite(&job->frame, NULL) == 0)
        return;
    for (size_t i = 0, count = aom_shape_count(&job->frame.shape); i < count; i++)
        job->nonfinite += !isfinite(value_at(&job->frame, i));
}

/* Takes over the original if it has the right type, since a matrix may fill most of the memory. */
static int convert(transfer *job, aom_array *original, aom_error *error)
{
    aom_type type = job->stream ? aom_stream_describe(job->stream)->type : original->type;
    job->file_type = original->type;
    if (type == original->type) {
        job->frame = *original;
        *original = (aom_array){0};
        return 0;
    }
    int code = aom_array_convert(original, type, &job->frame, error);
    if (code != 0)
        return aom_fail_within(error, code, "stream \"%s\" is %s", job->request->name,
                               aom_type_name(type));
    for (size_t i = 0, count = aom_shape_count(&original->shape); i < count; i++) {
        long double value = value_at(original, i);
        if (isfinite(value))
            job->rounding = fmax(job->rounding, (double)fabsl(value_at(&job->frame, i) - value));
    }
    return 0;
}

static int load(transfer *job, aom_error *error)
{
    aom_array_file file;
    aom_array original = {0};
    int code = aom_array_file_open(job->request->file, &file, error);
    if (code == 0 && job->stream)
        code = choose_fitting(job, &file, error);
    else if (code == 0)
        job->image = *aom_array_file_largest(&file);
    if (code == 0)
        code = aom_array_file_read(&file, &job->image, &original, error);
    aom_array_file_close(&file);
    if (code == 0)
        code = convert(job, &original, error);
    if (code == 0)
        count_nonfinite(job);
    aom_array_free(&original);
    return code != 0 ? aom_fail_within(error, code, "%s", job->request->file) : 0;
}

static int create(transfer *job, aom_error *error)
{
    aom_stream_spec spec = {.type = job->frame.type, .shape = job->frame.shape};
    while (spec.shape.axes > 3 && spec.shape.length[0] == 1)
        memmove(spec.shape.length, spec.shape.length + 1,
                (size_t)--spec.shape.axes * sizeof spec.shape.length[0]);
    job->created = true;
    return aom_stream_create(job->request->directory, job->request->name, &spec, &job->stream,
                             error);
}

static int report_as_json(const transfer *job, aom_error *error)
{
    json_t *object = ctl_stream_summary(job->stream);
    json_object_set_new(object, "created", json_boolean(job->created));
    json_object_set_new(object, "file", kit_json_text(job->request->file));
    json_object_set_new(object, "hdu",
                        job->image.hdu >= 0 ? json_integer(job->image.hdu) : json_null());
    json_object_set_new(object, "file_type", json_string(aom_type_name(job->file_type)));
    json_object_set_new(object, "rounding", json_real(job->rounding));
    json_object_set_new(object, "nonfinite", kit_json_counter(job->nonfinite));
    return kit_print_new_json(object, error);
}

static void report_as_text(const transfer *job)
{
    const aom_stream_info *info = aom_stream_describe(job->stream);
    if (job->created)
        kit_line("created stream \"%s\" in %s: %s %s", info->name, job->request->directory,
                 aom_type_name(info->type), aom_shape_format(&info->shape).text);
    kit_line("wrote %s, %s, to stream \"%s\" as frame %" PRIu64, job->request->file,
             aom_images_format(&job->image, 1).text, info->name, aom_stream_count(job->stream));
    if (job->rounding > 0)
        kit_line("converted %s to %s, which changed values by up to %.3g",
                 aom_type_name(job->file_type), aom_type_name(info->type), job->rounding);
    else if (job->file_type != info->type)
        kit_line("converted %s to %s exactly", aom_type_name(job->file_type),
                 aom_type_name(info->type));
    if (job->nonfinite > 0)
        kit_line("warning: NaN or infinity in %zu of its %zu values", job->nonfinite,
                 info->frame_pixels);
}

static int publish(transfer *job, aom_error *error)
{
    const ctl_stream_request *request = job->request;
    int code = aom_stream_open(request->directory, request->name, &job->stream, error);
    /* A name with the suffix is a slip, and the error says so. */
    if (code != 0 && (code != ENOENT || strstr(request->name, MILK_SUFFIX)))
        return code;
    code = load(job, error);
    if (code == 0 && !job->stream)
        code = create(job, error);
    return code != 0 ? code : aom_stream_write(job->stream, job->frame.data, NULL, error);
}

int ctl_stream_write(const ctl_stream_request *request, aom_error *error)
{
    transfer job = {.request = request};
    int code = publish(&job, error);
    if (code == 0 && request->json)
        code = report_as_json(&job, error);
    else if (code == 0)
        report_as_text(&job);
    aom_array_free(&job.frame);
    aom_stream_close(job.stream);
    return code;
}

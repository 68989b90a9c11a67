#include "recon/invert/patterns.h"

#include <math.h>

#include "array/convert.h"
#include "array/shape.h"
#include "base/error.h"

static aom_patterns as_read(const aom_array *array, const aom_reading *reading)
{
    aom_patterns patterns = aom_patterns_plain(array, aom_shape_count(&reading->outputs));
    patterns.shape = reading->outputs;
    if (reading->orientation == AOM_OUTPUTS_FIRST) {
        patterns.pattern_step = 1;
        patterns.element_step = patterns.count;
    }
    return patterns;
}

int aom_patterns_read(const aom_operand *operand, aom_matrix_job job, aom_patterns *patterns,
                      aom_error *error)
{
    const aom_shape *shape = &operand->array.shape;
    job.orientation = operand->orientation;
    /* Otherwise, masks that were given the wrong way round would turn a cube, unnoticed. */
    if (job.orientation == AOM_ORIENTATION_AUTO && shape->axes != 2)
        job.orientation = AOM_INPUTS_FIRST;
    aom_readings readings;
    int code = aom_shape_readings(shape, &job, &readings, error);
    if (code != 0)
        return code;
    *patterns = as_read(&operand->array, &readings.each[0]);
    if (readings.count == 1)
        return 0;
    if (patterns->count == patterns->length)
        return aom_fail(error, EINVAL,
                        "shape %s is square, and could be read either way; give its orientation",
                        aom_shape_format(shape).text);
    if (patterns->count > patterns->length)
        *patterns = as_read(&operand->array, &readings.each[1]);
    patterns->guessed = true;
    return 0;
}

int aom_patterns_read_modes(const aom_operand *operand, const aom_side *mirror,
                            aom_patterns *patterns, aom_error *error)
{
    size_t length = aom_shape_count(&mirror->shape);
    if (aom_shape_count(&operand->array.shape) != length)
        return aom_patterns_read(operand, (aom_matrix_job){.outputs = *mirror}, patterns, error);
    *patterns = aom_patterns_plain(&operand->array, length);
    return aom_vector_fit(&operand->array.shape, mirror, error);
}

aom_patterns aom_patterns_plain(const aom_array *array, size_t length)
{
    return (aom_patterns){.array = array,
                          .count = aom_shape_count(&array->shape) / length,
                          .length = length,
                          .pattern_step = length,
                          .element_step = 1,
                          .shape = {1, {length}}};
}

static inline double value_at(const aom_patterns *self, size_t pattern, size_t element)
{
    const aom_array *array = self->array;
    size_t index = self->first + pattern * self->pattern_step + element * self->element_step;
    if (array->type == AOM_FLOAT32)
        return ((const float *)array->data)[index];
    if (array->type == AOM_FLOAT64)
        return ((const double *)array->data)[index];
    double value;
    aom_convert_to_double(&value, (const char *)array->data + index * aom_type_size(array->type),
                          array->type, 1);
    return value;
}

double aom_patterns_value(const aom_patterns *patterns, size_t pattern, size_t element)
{
    return value_at(patterns, pattern, element);
}

static inline double picked(const aom_patterns *self, size_t pattern, const aom_picks *elements,
                            size_t i)
{
    return value_at(self, pattern, aom_pick(elements, i)) *
           (elements->factors ? elements->factors[i] : 1);
}

void aom_patterns_gather(const aom_patterns *patterns, size_t pattern, const aom_picks *elements,
                         double *values)
{
    for (size_t i = 0; i < elements->count; i++)
        values[i] = picked(patterns, pattern, elements, i);
}

double aom_patterns_norm(const aom_patterns *patterns, size_t pattern, const aom_picks *elements)
{
    double sum = 0;
    for (size_t i = 0; i < elements->count; i++) {
        double value = picked(patterns, pattern, elements, i);
        sum += value * value;
    }
    return sqrt(sum);
}

/* Whether the operands are sound, and fit each other. */
#include <math.h>
#include <stdio.h>

#include "array/array.h"
#include "array/convert.h"
#include "array/shape.h"
#include "recon/invert/job.h"

static bool is_given(const aom_operand *operand)
{
    return operand->array.data != NULL;
}

static aom_side side_of(const aom_operand *operand, const char *role, aom_shape shape)
{
    aom_side side = {.shape = shape};
    snprintf(side.label, sizeof side.label, "%s%s%s", role, operand->name ? " " : "",
             operand->name ? operand->name : "");
    return side;
}

static int blame(int code, const aom_operand *operand, const char *role, aom_error *error)
{
    if (code == 0)
        return 0;
    return aom_fail_within(error, code, "%s%s%s", role, operand->name ? " " : "",
                           operand->name ? operand->name : "");
}

static int check(const aom_operand *operand, const char *role, aom_error *error)
{
    if (!is_given(operand))
        return 0;
    int code = aom_array_require_real(&operand->array, error);
    if (code == 0 && (unsigned)operand->orientation > AOM_INPUTS_FIRST)
        code = aom_fail(error, EINVAL, "%d is no orientation", (int)operand->orientation);
    if (code == 0)
        code = aom_array_check_finite(&operand->array, error);
    return blame(code != 0 ? EINVAL : 0, operand, role, error);
}

static int check_mirror(const aom_invert_mirror *mirror, aom_error *error)
{
    if (!is_given(&mirror->response))
        return aom_fail(error, EINVAL, "a mirror has no response");
    if (!(mirror->lambda >= 0 && mirror->lambda <= 1e12))
        return aom_fail(error, EINVAL, "lambda must be from 0 to 1e12, not %g", mirror->lambda);
    if (mirror->poked == AOM_POKED_MODES && !is_given(&mirror->basis))
        return aom_fail(error, EINVAL, "modes were poked, but no basis says which");
    const aom_operand *operands[] = {&mirror->response, &mirror->mask, &mirror->basis,
                                     &mirror->avoid, &mirror->prior};
    const char *roles[] = {"response", "mirror mask", "basis", "filter", "prior"};
    int code = 0;
    for (size_t i = 0; code == 0 && i < sizeof roles / sizeof *roles; i++)
        code = check(operands[i], roles[i], error);
    return code;
}

/* Leaves the mirror's own shape in `mirror`. */
static int read_basis(aom_invert_part *part, aom_side *mirror, aom_error *error)
{
    const aom_invert_mirror *given = part->given;
    int code =
        aom_patterns_read(&given->basis, (aom_matrix_job){.outputs = *mirror}, &part->basis, error);
    if (code != 0)
        return blame(code, &given->basis, "basis", error);
    *mirror = side_of(&given->basis, "the modes of basis", part->basis.shape);
    size_t poked = part->response.count;
    bool actuators = poked == part->basis.length && given->poked != AOM_POKED_MODES;
    part->poked_modes = poked == part->basis.count && given->poked != AOM_POKED_ACTUATORS;
    if (actuators && part->poked_modes)
        code = aom_fail(error, EINVAL,
                        "it has as many modes as actuators; say which of them were poked");
    else if (!actuators && !part->poked_modes)
        code = aom_fail(error, EINVAL,
                        "it has %zu modes of %zu actuators, but the response is to %zu %s",
                        part->basis.count, part->basis.length, poked,
                        given->poked == AOM_POKED_MODES       ? "modes"
                        : given->poked == AOM_POKED_ACTUATORS ? "actuators"
                                                              : "pokes");
    else if (part->poked_modes && is_given(&given->mask))
        code = aom_fail(error, EINVAL,
                        "a mirror mask would make these modes other than those that were poked");
    return blame(code, &given->basis, "basis", error);
}

static int check_prior(const aom_invert_part *part, aom_error *error)
{
    const aom_array *prior = &part->given->prior.array;
    size_t order = aom_invert_freedom(part), count = aom_shape_count(&prior->shape);
    bool matrix = count > 1 && count == order * order;
    if (count != 1 && count != order && !matrix)
        return aom_fail(error, EINVAL, "shape %s is none of one number, (%zu,) and (%zu, %zu)",
                        aom_shape_format(&prior->shape).text, order, order, order);
    aom_patterns rows = aom_patterns_plain(prior, matrix ? order : 1);
    for (size_t i = 0; i < rows.count; i++) {
        double own = aom_patterns_value(&rows, i, matrix ? i : 0);
        if (own < 0)
            return aom_fail(error, EINVAL, "its diagonal is negative at %zu", i);
        for (size_t j = 0; matrix && j < i; j++)
            if (fabs(aom_patterns_value(&rows, i, j) - aom_patterns_value(&rows, j, i)) >
                1e-6 * (own + aom_patterns_value(&rows, j, j)))
                return aom_fail(error, EINVAL, "it is not symmetric at [%zu, %zu]", i, j);
    }
    return 0;
}

static int read_mirror(aom_invert_job *job, aom_invert_part *part, aom_error *error)
{
    const aom_invert_mirror *given = part->given;
    bool basis = is_given(&given->basis);
    aom_side mirror = {0};
    if (is_given(&given->mask))
        mirror = side_of(&given->mask, "mirror mask", given->mask.array.shape);
    aom_matrix_job sides = {.outputs = job->sensor};
    if (!basis)
        sides.inputs = mirror;
    int code = aom_patterns_read(&given->response, sides, &part->response, error);
    if (code != 0)
        return blame(code, &given->response, "response", error);
    job->has_basis |= basis;
    job->result->guessed |= part->response.guessed;
    if (part == job->parts || part->response.shape.axes > job->sensor.shape.axes)
        job->sensor = side_of(&given->response, "the slopes of response", part->response.shape);

    if (basis)
        code = read_basis(part, &mirror, error);
    else if (mirror.shape.axes == 0)
        mirror = side_of(&given->response, "the actuators of response",
                         (aom_shape){1, {part->response.count}});
    part->actuators = aom_shape_count(&mirror.shape);
    part->first_actuator = job->actuators;
    job->actuators += part->actuators;
    job->result->actuators[part - job->parts] = part->actuators;
    if (code == 0 && is_given(&given->avoid))
        code = blame(aom_patterns_read_modes(&given->avoid, &mirror, &part->avoid, error),
                     &given->avoid, "filter", error);
    if (code == 0 && is_given(&given->prior))
        code = blame(check_prior(part, error), &given->prior, "prior", error);
    return code;
}

/* What the sensor's own operands tell of its shape, before any response is read. */
static int read_sensor(aom_invert_job *job, aom_error *error)
{
    const aom_operand *mask = &job->problem->sensor_mask, *noise = &job->problem->noise;
    if (is_given(mask))
        job->sensor = side_of(mask, "sensor mask", mask->array.shape);
    if (!is_given(noise) || aom_shape_count(&noise->array.shape) == 1)
        return 0;
    if (!is_given(mask))
        job->sensor = side_of(noise, "noise", noise->array.shape);
    return blame(aom_vector_fit(&noise->array.shape, &job->sensor, error), noise, "noise", error);
}

static int read_whole(aom_invert_job *job, aom_error *error)
{
    const aom_invert_problem *problem = job->problem;
    aom_side all = {{1, {job->actuators}}, "the actuators"};
    if (job->part_count > 1)
        snprintf(all.label, sizeof all.label, "the actuators of all mirrors");
    else if (is_given(&problem->mirrors->mask))
        all = side_of(&problem->mirrors->mask, "mirror mask", problem->mirrors->mask.array.shape);
    int code = 0;
    if (is_given(&problem->filter))
        code = blame(aom_patterns_read_modes(&problem->filter, &all, &job->filter, error),
                     &problem->filter, "filter", error);
    if (code != 0 || !is_given(&problem->start))
        return code;
    /* Its rows are images of the sensor, as a response's inputs are. */
    aom_operand start = {problem->start.array, AOM_ORIENTATION_AUTO, NULL};
    if (job->actuators == aom_shape_count(&job->sensor.shape))
        start.orientation = AOM_INPUTS_FIRST;
    code = aom_patterns_read(&start, (aom_matrix_job){.inputs = all, .outputs = job->sensor},
                             &job->start, error);
    job->start.array = &problem->start.array;
    return blame(code, &problem->start, "start", error);
}

int aom_invert_read(aom_invert_job *job, aom_error *error)
{
    const aom_invert_problem *problem = job->problem;
    if (problem->mirror_count == 0 || problem->mirror_count > AOM_INVERT_MOST_MIRRORS)
        return aom_fail(error, EINVAL, "there must be 1 to %d responses, not %zu",
                        AOM_INVERT_MOST_MIRRORS, problem->mirror_count);
    job->part_count = problem->mirror_count;
    const aom_operand *operands[] = {&problem->sensor_mask, &problem->noise, &problem->filter,
                                     &problem->start};
    const char *roles[] = {"sensor mask", "noise", "filter", "start"};
    int code = 0;
    for (size_t i = 0; code == 0 && i < sizeof roles / sizeof *roles; i++)
        code = check(operands[i], roles[i], error);
    if (code == 0)
        code = read_sensor(job, error);
    for (size_t i = 0; code == 0 && i < job->part_count; i++) {
        job->parts[i].given = &problem->mirrors[i];
        code = check_mirror(&problem->mirrors[i], error);
        if (code == 0)
            code = read_mirror(job, &job->parts[i], error);
    }
    return code != 0 ? code : read_whole(job, error);
}

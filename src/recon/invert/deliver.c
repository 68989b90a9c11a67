/* From the solution in its coordinates to float32 matrices over all actuators and slopes. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "recon/invert/job.h"

/* Under this, entries that still matter beside the largest would lose digits. */
#define FAINTEST (FLT_MIN / FLT_EPSILON)

typedef struct tally {
    double squares; /* in units of the noise */
    double largest;
} tally;

typedef struct scattering {
    const aom_invert_job *job;
    const aom_picks *rows;
    size_t first;
    float *to;
    tally *tallies; /* one for each column of the buffer */
} scattering;

static void scatter(void *context, size_t index, int thread)
{
    (void)thread;
    const scattering *self = context;
    const aom_picks *slopes = &self->job->slopes;
    const double *from = self->job->buffer + index * slopes->count;
    float *to =
        self->to + aom_pick(self->rows, self->first + index) * self->job->parts->response.length;
    tally own = {0};
    for (size_t i = 0; i < slopes->count; i++) {
        double value = from[i] * slopes->factors[i];
        own.squares += from[i] * from[i];
        own.largest = fabs(value) > own.largest ? fabs(value) : own.largest;
        to[slopes->index[i]] = (float)value;
    }
    self->tallies[index] = own;
}

/* Column j of left x map becomes the j-th picked row, counted from `first_row`. */
static int write_rows(aom_invert_job *job, aom_dense map, aom_array *matrix, size_t first_row,
                      const aom_picks *rows, tally *sum, aom_error *error)
{
    tally tallies[AOM_INVERT_MOST_BATCH];
    scattering work = {job, rows, 0,
                       (float *)matrix->data + first_row * job->parts->response.length, tallies};
    for (; work.first < rows->count; work.first += job->batch) {
        size_t count = aom_min_size(job->batch, rows->count - work.first);
        aom_dense block =
            aom_dense_product(job->algebra, job->left, aom_dense_columns(map, work.first, count));
        aom_dense_get(job->algebra, job->buffer, block);
        aom_dense_free(job->algebra, &block);
        int code = aom_algebra_status(job->algebra, error);
        if (code == 0)
            code = aom_compute_report(job->compute, "making the matrix",
                                      first_row + aom_pick(rows, work.first),
                                      matrix->shape.length[0], error);
        if (code != 0)
            return code;
        aom_compute_each(job->compute, count, scatter, &work);
        for (size_t i = 0; i < count; i++) {
            sum->squares += tallies[i].squares;
            sum->largest = fmax(sum->largest, tallies[i].largest);
        }
    }
    return 0;
}

static int check_range(tally sum, aom_error *error)
{
    if (isfinite(sum.squares) && sum.largest >= FAINTEST && sum.largest <= FLT_MAX)
        return 0;
    return aom_fail(
        error, ERANGE,
        "float32 cannot hold a result of the order of %.0e; give the inputs other units",
        isfinite(sum.squares) ? sum.largest : sum.squares);
}

static int create_rows(const aom_invert_job *job, size_t rows, aom_array *matrix, aom_error *error)
{
    const aom_shape *sensor = &job->sensor.shape;
    aom_shape shape = {1 + sensor->axes, {rows, sensor->length[0], sensor->length[1]}};
    return aom_array_create(AOM_FLOAT32, &shape, matrix, error);
}

static aom_dense share_of(aom_dense map, const aom_invert_part *part)
{
    return aom_dense_columns(map, part->first_unknown, part->unknowns.count);
}

/* `map` has a column for each unknown, here and below. */
static int write_matrix(aom_invert_job *job, aom_dense map, aom_error *error)
{
    aom_inversion *result = job->result;
    tally sum = {0};
    int code = create_rows(job, job->actuators, &result->matrix, error);
    for (size_t i = 0; code == 0 && i < job->part_count; i++) {
        const aom_invert_part *part = &job->parts[i];
        aom_dense own = share_of(map, part), spread = {0};
        if (part->basis.count > 0)
            own = spread = aom_dense_product(job->algebra, own, aom_dense_t(part->shapes));
        code =
            write_rows(job, own, &result->matrix, part->first_actuator, &part->moved, &sum, error);
        aom_dense_free(job->algebra, &spread);
    }
    result->noise_propagation = sum.squares / (double)result->actuators_moved;
    return code != 0 ? code : check_range(sum, error);
}

static int create_pair(aom_invert_job *job, size_t modes, aom_error *error)
{
    aom_shape shape = {2, {job->actuators, modes}};
    int code = aom_array_create(AOM_FLOAT32, &shape, &job->result->projection, error);
    return code != 0 ? code : create_rows(job, modes, &job->result->modal, error);
}

/* `values` are over the mirror's moved actuators. */
static void write_mode(const aom_invert_job *job, const aom_invert_part *part, size_t mode,
                       const double *values)
{
    aom_array *projection = &job->result->projection;
    for (size_t i = 0; i < part->moved.count; i++) {
        size_t row = part->first_actuator + aom_pick(&part->moved, i);
        ((float *)projection->data)[row * projection->shape.length[1] + mode] = (float)values[i];
    }
}

static int write_given_modes(aom_invert_job *job, aom_dense map, aom_error *error)
{
    tally sum = {0};
    int code = create_pair(job, job->result->unknowns, error);
    for (size_t i = 0, first = 0; code == 0 && i < job->part_count; i++) {
        const aom_invert_part *part = &job->parts[i];
        for (size_t j = 0; j < part->unknowns.count; j++) {
            size_t mode = aom_pick(&part->unknowns, j);
            for (size_t k = 0; part->basis.count == 0 && k < part->moved.count; k++)
                job->buffer[k] = k == j;
            if (part->basis.count > 0)
                aom_patterns_gather(&part->basis, mode, &part->moved, job->buffer);
            write_mode(job, part, first + mode, job->buffer);
        }
        code = check_range((tally){.largest = part->reach}, error);
        if (code == 0)
            code = write_rows(job, share_of(map, part), &job->result->modal, first, &part->unknowns,
                              &sum, error);
        first += aom_invert_freedom(part);
    }
    return code != 0 ? code : check_range(sum, error);
}

static int write_singular_modes(aom_invert_job *job, aom_dense map, aom_error *error)
{
    aom_dense modes = aom_dense_columns(job->vectors, 0, job->result->kept);
    if (job->subspace.rows > 0)
        modes = aom_dense_product(job->algebra, job->subspace, modes);
    int code = create_pair(job, modes.columns, error);
    for (size_t mode = 0; code == 0 && mode < modes.columns; mode++) {
        aom_dense_get(job->algebra, job->values, aom_dense_columns(modes, mode, 1));
        for (const aom_invert_part *part = job->parts; part < job->parts + job->part_count; part++)
            write_mode(job, part, mode, job->values + part->first_unknown);
    }
    tally sum = {0};
    if (code == 0)
        code = write_rows(job, aom_dense_product(job->algebra, map, modes), &job->result->modal, 0,
                          &(aom_picks){.count = modes.columns}, &sum, error);
    return code != 0 ? code : check_range(sum, error);
}

int aom_invert_deliver(aom_invert_job *job, aom_error *error)
{
    if (!job->options.pair || job->has_basis)
        aom_dense_free(job->algebra, &job->vectors);
    if (job->subspace.rows > 0)
        aom_invert_replace(job, &job->map,
                           aom_dense_product(job->algebra, job->map, aom_dense_t(job->subspace)));
    int code = write_matrix(job, job->map, error);
    if (code != 0 || !job->options.pair)
        return code;
    return job->has_basis ? write_given_modes(job, job->map, error)
                          : write_singular_modes(job, job->map, error);
}

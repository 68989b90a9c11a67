/* Inverting a random float32 response, files aside, beside NumPy's pinv on as many threads.
 *     invert ACTUATORS SLOPES DEVICE... */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <aomatmul/invert.h>

#include "base/clock.h"
#include "base/thread.h"
#include "engine/cpu/lapack.h"
#include "rig/random.h"
#include "rig/scratch.h"
#include "support/numpy.h"
#include "support/peak.h"

#define MB 1e6

typedef struct contest {
    aom_invert_mirror mirror;
    size_t count;
    numpy_inverse baseline;
} contest;

static double distance(const contest *self, const float *found)
{
    const float *truth = self->baseline.matrix.data;
    double off = 0, size = 0;
    for (size_t i = 0; i < self->count; i++) {
        off += ((double)found[i] - truth[i]) * ((double)found[i] - truth[i]);
        size += (double)truth[i] * truth[i];
    }
    return sqrt(off / size);
}

static int run(const contest *self, aom_compute *compute, aom_invert_method method, double *seconds,
               aom_error *error)
{
    aom_inversion result;
    int64_t began = aom_now();
    int code =
        aom_invert(compute, &(aom_invert_problem){.mirrors = &self->mirror, .mirror_count = 1},
                   &(aom_invert_options){.method = method}, &result, error);
    *seconds = (double)(aom_now() - began) / AOM_SECOND;
    double off = code == 0 ? distance(self, result.matrix.data) : 0;
    aom_inversion_free(&result);
    return off < 1e-5 ? code : aom_fail(error, EDOM, "the result is %g from NumPy's", off);
}

/* The first run also loads the libraries. */
static int measure(const contest *self, const char *device, aom_invert_method method,
                   aom_error *error)
{
    aom_compute *compute = NULL;
    double first = 0, again = 0, watched = 0;
    peak most;
    int code = aom_compute_create(&(aom_compute_options){.devices = device}, &compute, error);
    if (code == 0)
        code = run(self, compute, method, &first, error);
    if (code == 0)
        code = run(self, compute, method, &again, error);
    if (code == 0)
        code = peak_start(&most, compute, error);
    if (code == 0) {
        code = run(self, compute, method, &watched, error);
        peak_stop(&most);
    }
    aom_compute_destroy(compute);
    if (code != 0)
        return code;
    double count = (double)self->count, host = most.host + count * sizeof(float);
    printf("%-7s %-9s %7.2f %7.2f %9.3f %8.0f %8.0f %12.2f\n", device,
           method == AOM_INVERT_SVD ? "svd" : "cholesky", first, again,
           again / self->baseline.seconds, host / MB, most.gpu / MB,
           (host + most.gpu) / (2 * count * sizeof(double)));
    return fflush(stdout);
}

static int hold(contest *self, char **devices, aom_error *error)
{
    const aom_array *response = &self->mirror.response.array;
    int threads = aom_thread_cores(NULL, 0);
    setenv("OPENBLAS_NUM_THREADS", aom_path_format("%d", threads).text, 1);
    rig_scratch scratch = {0};
    int code = rig_scratch_create(&scratch, 2 * self->count * sizeof(float), error);
    if (code == 0)
        code = numpy_invert(response, scratch.files, &self->baseline, error);
    rig_scratch_remove(&scratch);
    if (code != 0)
        return code;
    printf("%zu x %zu, %d threads: NumPy %s's pinv takes %.2f s\n", response->shape.length[0],
           response->shape.length[1], threads, self->baseline.version, self->baseline.seconds);
    puts("device  method    first s again s  of NumPy  host MB   GPU MB  of R and CM");
    for (; code == 0 && *devices; devices++) {
        code = measure(self, *devices, AOM_INVERT_CHOLESKY, error);
        if (code == 0)
            code = measure(self, *devices, AOM_INVERT_SVD, error);
    }
    aom_array_free(&self->baseline.matrix);
    return code;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: invert ACTUATORS SLOPES DEVICE...\n", stderr);
        return 2;
    }
    /* For NumPy too, which inherits it. */
    aom_lapack_choose_kernels();
    aom_shape shape = {2, {strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10)}};
    contest self = {.mirror.response.orientation = AOM_INPUTS_FIRST,
                    .count = aom_shape_count(&shape)};
    aom_error error;
    int code = aom_array_create(AOM_FLOAT32, &shape, &self.mirror.response.array, &error);
    if (code == 0) {
        rig_random_fill(1, self.mirror.response.array.data, self.count);
        code = hold(&self, argv + 3, &error);
    }
    aom_array_free(&self.mirror.response.array);
    if (code != 0)
        fprintf(stderr, "invert: %s\n", error.message);
    return code != 0;
}

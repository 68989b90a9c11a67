/* A GPU's share of a pass: the library's kernel lays out points, and the integrand's adds up. */
#include <stdlib.h>

#include <aomatmul/lattice.cuh>

#include "recon/cuda/lattice_kernel.h"
#include "recon/cuda/workspace.h"
#include "recon/lattice/pass.h"

/* In a few dimensions, this holds a strip for every block that a large GPU runs at once. */
#define MAX_STRIP_BYTES ((size_t)256 << 20)

struct aom_lattice_gpu {
    int device;
    cudaStream_t stream;
    aom_buffer data, members, sums, strips;
    size_t room; /* strips of the present pass that are laid out at once */
};

static int enter(const aom_lattice_gpu *self, aom_error *error)
{
    return aom_cuda_check(cudaSetDevice(self->device), "cannot open the GPU", error);
}

/* Also after a failure, so that nothing still uses the caller's memory. */
static int finish(const aom_lattice_gpu *self, int code, aom_error *error)
{
    cudaError_t status = cudaStreamSynchronize(self->stream);
    return code != 0 ? code : aom_cuda_check(status, "the integration failed", error);
}

static int open_gpu(int device, aom_lattice_gpu **gpu, aom_error *error)
{
    aom_lattice_gpu *self = *gpu = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->device = device;
    int code = enter(self, error);
    if (code != 0)
        return code;
    return aom_cuda_check(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking),
                          "cannot make a stream", error);
}

static void close_gpu(aom_lattice_gpu *self)
{
    if (enter(self, NULL) == 0 && self->stream) {
        aom_buffer_free(&self->data);
        aom_buffer_free(&self->members);
        aom_buffer_free(&self->sums);
        aom_buffer_free(&self->strips);
        cudaStreamDestroy(self->stream);
    }
    free(self);
}

static int upload(aom_lattice_gpu *self, aom_buffer *to, const void *from, size_t bytes,
                  aom_error *error)
{
    int code = aom_buffer_reserve(to, bytes, error);
    if (code != 0 || bytes == 0)
        return code;
    return aom_cuda_check(
        cudaMemcpyAsync(to->at, from, bytes, cudaMemcpyHostToDevice, self->stream),
        "cannot copy to the GPU", error);
}

static int download(aom_lattice_gpu *self, double *to, const double *from, size_t count,
                    aom_error *error)
{
    return aom_cuda_check(
        cudaMemcpyAsync(to, from, count * sizeof *to, cudaMemcpyDeviceToHost, self->stream),
        "the integration failed", error);
}

static int launch(aom_lattice_gpu *self, const aom_integrand *integrand,
                  aom_lattice_package package, aom_error *error)
{
    package.device = self->device;
    package.stream = self->stream;
    package.dimensions = integrand->dimensions;
    package.data = integrand->data ? self->data.at : NULL;
    const char *why = integrand->launch(&package);
    return why ? aom_fail(error, EIO, "the integrand's kernel did not start: %s", why) : 0;
}

static int load(aom_lattice_gpu *self, const aom_integrand *integrand, aom_error *error)
{
    int code = enter(self, error);
    if (code != 0)
        return code;
    code = upload(self, &self->data, integrand->data, integrand->data_size, error);
    if (code == 0)
        code = launch(self, integrand, (aom_lattice_package){0}, error);
    return finish(self, code, error);
}

static int begin(aom_lattice_gpu *self, const aom_pass *pass, aom_error *error)
{
    size_t bytes = (size_t)(pass->rule.dimensions + 1) * pass->rule.length * sizeof(double);
    self->room = aom_min_size(pass->shifts * pass->rule.strips, MAX_STRIP_BYTES / bytes);
    int code = enter(self, error);
    if (code != 0)
        return code;
    code = aom_buffer_reserve(&self->strips, self->room * bytes, error);
    if (code == 0)
        code = aom_buffer_reserve(&self->sums, AOM_PASS_MAX_PAIRS * sizeof *pass->sums, error);
    if (code == 0)
        code = upload(self, &self->members, pass->members,
                      pass->member_count * sizeof *pass->members, error);
    return finish(self, code, error);
}

/* Pairs from `first` to before `end`, for whose strips there is room. */
static int enqueue(aom_lattice_gpu *self, const aom_pass *pass, size_t first, size_t end,
                   aom_error *error)
{
    const aom_rule *rule = &pass->rule;
    size_t strip = first / pass->member_count, strips = (end - 1) / pass->member_count - strip + 1;
    double *values = self->strips.at;
    aom_lattice_package package = {
        .members = self->members.at,
        .member_count = pass->member_count,
        .first = first % pass->member_count,
        .count = (unsigned)(end - first),
        .length = rule->length,
        .weights = values,
        .x = values + strips * rule->length,
        .stride = strips * rule->length,
        .sums = (double *)self->sums.at + first,
        .samples = pass->samples ? values : NULL,
    };
    cudaError_t status =
        aom_launch_strips(rule, pass->first_shift + strip / rule->strips,
                          (unsigned)(strip % rule->strips), (unsigned)strips, values, self->stream);
    int code = aom_cuda_check(status, "cannot lay out the lattice", error);
    if (code == 0)
        code = launch(self, pass->integrand, package, error);
    if (code != 0 || !pass->samples)
        return code;
    return download(self, pass->samples + aom_pass_start(pass, strip), values,
                    aom_pass_filled(pass, strip, strips), error);
}

/* On the thread that called `begin`, which chose the device. */
static int sum(aom_lattice_gpu *self, const aom_pass *pass, size_t first, size_t count,
               aom_error *error)
{
    int code = 0;
    for (size_t at = first, end; code == 0 && at < first + count; at = end) {
        end = aom_min_size(first + count,
                           (at / pass->member_count + self->room) * pass->member_count);
        code = enqueue(self, pass, at, end, error);
    }
    if (code == 0)
        code = download(self, pass->sums + first, (double *)self->sums.at + first, count, error);
    return finish(self, code, error);
}

AOM_API const aom_lattice_gpu_ops aom_cuda_lattice = {open_gpu, close_gpu, load, begin, sum};

/* The covariances' integrands, for GPUs. */
#include <aomatmul/lattice.cuh>

#include "recon/optics/integrands.h"

#define POINT(name, function, dimensions)                                                          \
    __host__ __device__ double function##_point(const void *data, size_t member, const double *u)  \
    {                                                                                              \
        const aom_integral_job *job = aom_job_in(data, member);                                    \
        return job->scale * function(static_cast<const aom_form_tables *>(data), job, u);          \
    }
AOM_EACH_FORM(POINT)

#define LAUNCHER(name, function, dimensions) aom_lattice_launch<dimensions, function##_point>,
extern "C" AOM_API aom_form_launcher *const aom_cuda_forms[AOM_FORMS] = {AOM_EACH_FORM(LAUNCHER)};

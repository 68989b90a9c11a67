/* All that cuBLAS lacks for keeping a conjugate gradient's scalars on the device. */
#ifndef TESTS_BENCH_CUDA_QUOTIENT_H
#define TESTS_BENCH_CUDA_QUOTIENT_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* out[i] = top[i] / bottom[i], and out[count + i] is its negative. */
cudaError_t launch_quotient(double *out, const double *top, const double *bottom, int count,
                            cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif

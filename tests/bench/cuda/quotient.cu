#include "quotient.h"

static __global__ void quotient(double *out, const double *top, const double *bottom, int count)
{
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count) {
        double value = top[i] / bottom[i];
        out[i] = value;
        out[count + i] = -value;
    }
}

cudaError_t launch_quotient(double *out, const double *top, const double *bottom, int count,
                            cudaStream_t stream)
{
    quotient<<<(count + 127) / 128, 128, 0, stream>>>(out, top, bottom, count);
    return cudaGetLastError();
}

// A gateway's part of a frame that it reads in place: engine/raw.h has the arithmetic.
#ifndef AOM_ENGINE_CUDA_RESIDENT_RAW_CUH
#define AOM_ENGINE_CUDA_RESIDENT_RAW_CUH

#include <aomatmul/array.h>

#include "engine/cuda/resident_kernel.h"

#include <cuda_fp16.h>

namespace
{

// Vectors are read past L1, because the host reuses their memory under a running kernel.

template <class T> __device__ double pixel_as(const void *pixels, size_t i)
{
    return (double)__ldcv((const T *)pixels + i);
}

__device__ double pixel_at(const aom_raw &raw, size_t i)
{
    switch (raw.type) {
    case AOM_UINT8:
        return pixel_as<unsigned char>(raw.pixels, i);
    case AOM_INT8:
        return pixel_as<signed char>(raw.pixels, i);
    case AOM_UINT16:
        return pixel_as<unsigned short>(raw.pixels, i);
    case AOM_INT16:
        return pixel_as<short>(raw.pixels, i);
    case AOM_UINT32:
        return pixel_as<unsigned>(raw.pixels, i);
    case AOM_INT32:
        return pixel_as<int>(raw.pixels, i);
    case AOM_UINT64:
        return pixel_as<unsigned long long>(raw.pixels, i);
    case AOM_INT64:
        return pixel_as<long long>(raw.pixels, i);
    case AOM_FLOAT16:
        return __half2float(__ushort_as_half(__ldcv((const unsigned short *)raw.pixels + i)));
    case AOM_FLOAT32:
        return pixel_as<float>(raw.pixels, i);
    default:
        return pixel_as<double>(raw.pixels, i);
    }
}

// Any frame, column by column. True if all of this thread's are finite.
__device__ bool calibrate_columns(const aom_resident_job &job, const aom_raw &raw, unsigned first,
                                  unsigned end, uint32_t &digest, double &flux)
{
    bool finite = true;
#pragma unroll 1
    for (unsigned c = first + threadIdx.x; c < end; c += AOM_RESIDENT_THREADS) {
        float x = 0;
        if (c < job.columns) {
            size_t i = (size_t)raw.origin + c;
            float less = raw.less_inbox ? __ldcv(job.inbox + c) : 0;
            float weight = raw.weight ? __ldcg(raw.weight + i) : 1;
            float reference = raw.reference ? __ldcg(raw.reference + i) : 0;
            double dark = raw.first         ? __ldcg(raw.first + i)
                          : raw.float_first ? __ldcg(raw.float_first + i)
                                            : 0;
            double value = pixel_at(raw, raw.index ? __ldcg(raw.index + i) : i);
            digest += AOM_DIGEST(__float_as_uint((float)value), (unsigned)i);
            value -= dark;
            x = (float)__dmul_rn(raw.narrow ? (float)value : value, weight);
            flux += x;
            x = (float)(__dmul_rn(x, raw.scale) - reference);
            finite &= isfinite(x);
            x -= less;
        }
        job.input[c] = x;
    }
    return finite;
}

// Whether calibrate_quads can do it.
__device__ bool is_plain(const aom_resident_job &job, const aom_raw &raw)
{
    unsigned alignment = raw.type == AOM_FLOAT32 ? 16 : 8;
    return (raw.type == AOM_FLOAT32 || raw.type == AOM_UINT16) && raw.narrow && !raw.index &&
           !raw.summed && !raw.less_inbox && (raw.origin | job.columns) % 4 == 0 &&
           (size_t)raw.pixels % alignment == 0;
}

__device__ float4 quad_at(const float *vector, unsigned quad, float otherwise)
{
    return vector ? __ldcg((const float4 *)vector + quad)
                  : float4{otherwise, otherwise, otherwise, otherwise};
}

__device__ uint4 read_quad(const aom_raw &raw, unsigned quad)
{
    if (raw.type == AOM_FLOAT32)
        return __ldcv((const uint4 *)raw.pixels + quad);
    uint2 pairs = __ldcv((const uint2 *)raw.pixels + quad);
    return {pairs.x, pairs.y, 0, 0};
}

__device__ float4 calibrate_quad(const aom_raw &raw, unsigned quad, uint4 bits, float4 first,
                                 uint32_t &digest)
{
    float4 p = {__uint_as_float(bits.x), __uint_as_float(bits.y), __uint_as_float(bits.z),
                __uint_as_float(bits.w)};
    if (raw.type == AOM_UINT16)
        p = {(float)(bits.x & 0xffff), (float)(bits.x >> 16), (float)(bits.y & 0xffff),
             (float)(bits.y >> 16)};
    digest += AOM_DIGEST(__float_as_uint(p.x), 4 * quad) +
              AOM_DIGEST(__float_as_uint(p.y), 4 * quad + 1) +
              AOM_DIGEST(__float_as_uint(p.z), 4 * quad + 2) +
              AOM_DIGEST(__float_as_uint(p.w), 4 * quad + 3);
    float4 w = quad_at(raw.weight, quad, 1), r = quad_at(raw.reference, quad, 0);
    return {__fmul_rn(p.x - first.x, w.x) - r.x, __fmul_rn(p.y - first.y, w.y) - r.y,
            __fmul_rn(p.z - first.z, w.z) - r.z, __fmul_rn(p.w - first.w, w.w) - r.w};
}

// The same bits in float32, four columns at a time. A thread's reads cross the bus together.
__device__ bool calibrate_quads(const aom_resident_job &job, const aom_raw &raw, unsigned first,
                                unsigned end, uint32_t &digest)
{
    constexpr unsigned STEP = AOM_RESIDENT_THREADS, AT_ONCE = 3;
    const unsigned used = min(end, job.columns / 4), origin = raw.origin / 4;
    bool finite = true;
#pragma unroll 1
    for (unsigned q = first + threadIdx.x; q < end; q += AT_ONCE * STEP) {
        uint4 bits[AT_ONCE] = {};
        float4 dark[AT_ONCE] = {};
#pragma unroll
        for (unsigned k = 0; k < AT_ONCE; k++)
            if (q + k * STEP < used) {
                bits[k] = read_quad(raw, origin + q + k * STEP);
                dark[k] = quad_at(raw.float_first, origin + q + k * STEP, 0);
            }
#pragma unroll
        for (unsigned k = 0; k < AT_ONCE; k++) {
            float4 x{};
            if (q + k * STEP < used)
                x = calibrate_quad(raw, origin + q + k * STEP, bits[k], dark[k], digest);
            finite &= isfinite(x.x) && isfinite(x.y) && isfinite(x.z) && isfinite(x.w);
            if (q + k * STEP < end)
                ((float4 *)job.input)[q + k * STEP] = x;
        }
    }
    return finite;
}

} // namespace

#endif

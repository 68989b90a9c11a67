/* A block takes one part in one channel through the emitters, a tile at a time. Its threads first
 * put each station's phasors in shared memory, and then multiply those of their own links. */
#include "fringe/cuda/predict_kernel.h"

#include "fringe/files/stokes.h"

namespace
{

constexpr unsigned threads = 256, warp = 32, links_each = AOM_GPU_PART_LINKS / threads;
constexpr int orders = AOM_MAX_SHAPELET_ORDER + 1;

template <class real> struct alignas(2 * sizeof(real)) pair {
    real re, im;
};

template <class real, int planes> struct tile {
    static constexpr unsigned length = 128 / sizeof(real);
    static_assert(length <= warp, "one warp prepares it");

    pair<real> phasors[length][AOM_GPU_PART_STATIONS];
    double towards[length][3]; /* l, m and n - 1 */
    real flux[length][planes]; /* over `scale`, so that none is out of a float's range */
    real axes[length][4];      /* a Gaussian's x and y, for u and v in metres */
    double scale;
};

/* The factors of the shapelets' recurrence. */
struct ladder {
    double rise[orders], fall[orders];
};

__device__ pair<double> turned_by(double turns, double)
{
    pair<double> phasor;
    sincospi(2 * turns, &phasor.im, &phasor.re);
    return phasor;
}

__device__ pair<float> turned_by(double turns, float)
{
    pair<float> phasor;
    sincospif(2 * (float)(turns - rint(turns)), &phasor.im, &phasor.re);
    return phasor;
}

/* Nothing comes from behind, where l and m alone would put a second lobe. */
template <class real>
__device__ real beam_towards(const aom_taper &taper, double frequency, const double *to)
{
    if (taper.steepness == 0)
        return 1;
    const aom_bearing &axis = taper.pointing;
    double l = to[0], m = to[1], n = 1 + to[2];
    double east = l * axis.east[0] + m * axis.east[1] + n * axis.east[2];
    double north = l * axis.north[0] + m * axis.north[1] + n * axis.north[2];
    double ahead = l * axis.l + m * axis.m + n * (1 + axis.n_less_one);
    double power = -taper.steepness * frequency * frequency * (east * east + north * north);
    return ahead > 0 ? exp((real)power) : 0;
}

/* By the first warp. */
template <class real, int planes>
__device__ void fill_tile(tile<real, planes> &self, const aom_gpu_emitter *emitters, unsigned count,
                          double frequency)
{
    unsigned i = threadIdx.x;
    double stokes[AOM_STOKES] = {0, 0, 0, 0}, per_metre = frequency / AOM_LIGHT_SPEED;
    if (i < count)
        aom_stokes_at(&emitters[i].component, frequency, stokes);
    double scale = fabs(stokes[0]);
    for (unsigned apart = warp / 2; apart > 0; apart /= 2)
        scale = fmax(scale, __shfl_xor_sync(~0U, scale, apart));
    scale = scale > 0 ? scale : 1;
    if (i == 0)
        self.scale = scale;
    if (i >= count)
        return;
    const aom_emitter &place = emitters[i].place;
    self.towards[i][0] = place.l;
    self.towards[i][1] = place.m;
    self.towards[i][2] = place.n_less_one;
    for (int k = 0; k < planes; k++)
        self.flux[i][k] = (real)(stokes[k] / scale);
    for (int k = 0; k < 2; k++) {
        self.axes[i][k] = (real)(place.x[k] * per_metre);
        self.axes[i][2 + k] = (real)(place.y[k] * per_metre);
    }
}

template <class real, int planes>
__device__ void fill_phasors(tile<real, planes> &self, unsigned count, const double (*uvw)[3],
                             unsigned stations, const aom_taper *tapers, double frequency)
{
    for (unsigned at = threadIdx.x; at < count * stations; at += threads) {
        unsigned i = at / stations, s = at % stations;
        const double *to = self.towards[i];
        pair<real> phasor =
            turned_by(uvw[s][0] * to[0] + uvw[s][1] * to[1] + uvw[s][2] * to[2], real());
        real beam = tapers ? beam_towards<real>(tapers[s], frequency, to) : 1;
        self.phasors[i][s] = {beam * phasor.re, beam * phasor.im};
    }
}

/* Each term is real or imaginary, by its power of i. The terms' order lets x climb only once. */
__device__ __noinline__ pair<double> shapelet_at(const aom_gpu_emitter &emitter,
                                                 const ladder &steps, const double *first,
                                                 const double *second)
{
    double x = 0, y = 0, across[orders];
    for (int k = 0; k < 3; k++) {
        x += emitter.place.x[k] * (first[k] - second[k]);
        y -= emitter.place.y[k] * (first[k] - second[k]);
    }
    double now = exp(-0.5 * y * y), before = 0;
    auto climb = [&](int n, double argument) {
        double next = steps.rise[n] * argument * now - steps.fall[n] * before;
        before = now;
        now = next;
    };
    for (int n = 0, end = emitter.y_orders; n < end; n++) {
        across[n] = now;
        climb(n, y);
    }
    now = exp(-0.5 * x * x);
    before = 0;
    pair<double> sum = {0, 0};
    const aom_shapelet_term *term = emitter.component.terms;
    const aom_shapelet_term *end = term + emitter.component.term_count;
    for (int n = 0; term < end; term++) {
        aom_shapelet_term each = *term;
        for (; n < each.n1; n++)
            climb(n, x);
        int power = each.n1 + each.n2;
        double value = (power & 2 ? -each.coefficient : each.coefficient) * now * across[each.n2];
        sum.re += power & 1 ? 0 : value;
        sum.im += power & 1 ? value : 0;
    }
    return sum;
}

template <class real, aom_component_shape shape, int planes>
__global__ void __launch_bounds__(threads)
    add_terms(aom_gpu_rows rows, const aom_gpu_emitter *emitters, unsigned count)
{
    __shared__ tile<real, planes> seen;
    __shared__ double uvw[AOM_GPU_PART_STATIONS][3]; /* in wavelengths */
    __shared__ ladder steps;

    const aom_part part = rows.parts[blockIdx.x / rows.channels];
    const size_t channel = blockIdx.x % rows.channels;
    const double frequency = rows.frequencies[channel];
    const aom_taper *tapers = rows.tapers ? rows.tapers + (part.stations - rows.stations) : nullptr;
    const unsigned stations = (unsigned)part.station_count, links = (unsigned)part.link_count;
    for (unsigned i = threadIdx.x; i < 3 * stations; i += threads)
        uvw[i / 3][i % 3] = part.stations[i / 3].uvw[i % 3] * (frequency / AOM_LIGHT_SPEED);
    if (shape == AOM_SHAPELET && threadIdx.x < orders) {
        steps.rise[threadIdx.x] = sqrt(2.0 / (threadIdx.x + 1));
        steps.fall[threadIdx.x] = sqrt(threadIdx.x / (threadIdx.x + 1.0));
    }

    unsigned first[links_each], second[links_each];
    real u[links_each], v[links_each];
    aom_complex sums[links_each][planes] = {};
#pragma unroll
    for (unsigned j = 0; j < links_each; j++) {
        const aom_link &link = part.links[min(j * threads + threadIdx.x, links - 1)];
        first[j] = link.first;
        second[j] = link.second;
        u[j] = (real)(part.stations[link.first].uvw[0] - part.stations[link.second].uvw[0]);
        v[j] = (real)(part.stations[link.first].uvw[1] - part.stations[link.second].uvw[1]);
    }

    for (unsigned done = 0; done < count; done += seen.length) {
        unsigned some = min(seen.length, count - done);
        __syncthreads();
        if (threadIdx.x < warp)
            fill_tile(seen, emitters + done, some, frequency);
        __syncthreads();
        fill_phasors(seen, some, uvw, stations, tapers, frequency);
        __syncthreads();
#pragma unroll
        for (unsigned j = 0; j < links_each; j++) {
            if (j * threads + threadIdx.x >= links)
                break;
            pair<real> partial[planes] = {};
#pragma unroll 4
            for (unsigned i = 0; i < some; i++) {
                pair<real> a = seen.phasors[i][first[j]], b = seen.phasors[i][second[j]];
                pair<real> term = {a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
                if constexpr (shape == AOM_GAUSSIAN) {
                    real x = u[j] * seen.axes[i][0] + v[j] * seen.axes[i][1];
                    real y = u[j] * seen.axes[i][2] + v[j] * seen.axes[i][3];
                    real envelope = exp((real)-0.5 * (x * x + y * y));
                    term = {term.re * envelope, term.im * envelope};
                } else if constexpr (shape == AOM_SHAPELET) {
                    pair<real> by =
                        shapelet_at(emitters[done + i], steps, uvw[first[j]], uvw[second[j]]);
                    term = {term.re * by.re - term.im * by.im, term.re * by.im + term.im * by.re};
                }
                for (int k = 0; k < planes; k++) {
                    partial[k].re += seen.flux[i][k] * term.re;
                    partial[k].im += seen.flux[i][k] * term.im;
                }
            }
            for (int k = 0; k < planes; k++) {
                sums[j][k].re += seen.scale * partial[k].re;
                sums[j][k].im += seen.scale * partial[k].im;
            }
        }
    }

#pragma unroll
    for (unsigned j = 0; j < links_each; j++) {
        size_t link = j * threads + threadIdx.x;
        if (link >= links)
            break;
        link += part.links - rows.links;
        aom_complex *to = rows.sums + (link * rows.channels + channel) * AOM_STOKES;
        for (int k = 0; k < planes; k++)
            to[k] = aom_plus(to[k], sums[j][k]);
    }
}

using kernel = void (*)(aom_gpu_rows, const aom_gpu_emitter *, unsigned);

/* Shapelets are always in double, as on the CPU. */
template <int planes> kernel kernel_for(aom_component_shape shape, bool mixed)
{
    if (shape == AOM_SHAPELET)
        return add_terms<double, AOM_SHAPELET, planes>;
    if (shape == AOM_GAUSSIAN)
        return mixed ? add_terms<float, AOM_GAUSSIAN, planes>
                     : add_terms<double, AOM_GAUSSIAN, planes>;
    return mixed ? add_terms<float, AOM_POINT, planes> : add_terms<double, AOM_POINT, planes>;
}

} // namespace

cudaError_t aom_launch_terms(const aom_gpu_rows *rows, const aom_gpu_emitter *emitters,
                             unsigned count, aom_component_shape shape, bool polarised,
                             cudaStream_t stream)
{
    size_t blocks = rows->part_count * rows->channels;
    if (blocks > INT_MAX)
        return cudaErrorInvalidConfiguration;
    kernel chosen =
        polarised ? kernel_for<AOM_STOKES>(shape, rows->mixed) : kernel_for<1>(shape, rows->mixed);
    chosen<<<(unsigned)blocks, threads, 0, stream>>>(*rows, emitters, count);
    return cudaGetLastError();
}

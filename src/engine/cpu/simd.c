/* The tuned CPU engine. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/cpu/cpu.h"
#include "engine/cpu/panels.h"
#include "engine/cpu/subnormals.h"

typedef struct simd {
    aom_engine base;
    aom_isa isa;
    const aom_kernels *kernels;
    size_t cache_bytes;
    bool backwards;
} simd;

#if defined(__x86_64__)
#include <cpuid.h>

/* clang's __builtin_cpu_supports does not know it. */
static bool has_f16c(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}
#endif

/* NULL if this processor cannot run it. */
static const aom_kernels *kernels_for(aom_isa isa)
{
#if defined(__x86_64__)
    if (isa == AOM_ISA_AVX512 && __builtin_cpu_supports("avx512f"))
        return &aom_kernels_avx512;
    if (isa == AOM_ISA_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        has_f16c())
        return &aom_kernels_avx2;
#endif
    return isa == AOM_ISA_PORTABLE ? &aom_kernels_portable : NULL;
}

bool aom_isa_is_present(aom_isa isa)
{
    return kernels_for(isa) != NULL;
}

static int prepare(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **block, aom_error *error)
{
    const simd *self = (const simd *)engine;
    int code = aom_panels_create(view, storage->precision, self->cache_bytes, block, error);
    if (code == 0)
        snprintf((*block)->kernel, sizeof(*block)->kernel, "%s", aom_isa_names[self->isa]);
    return code;
}

static aom_poll multiply(aom_engine *engine, int64_t deadline)
{
    (void)deadline;
    simd *self = (simd *)engine;
    const aom_panels *block = (const aom_panels *)engine->current;
    const float *x = engine->current->inbox;
    float *y = engine->current->result;
    size_t rows = engine->current->rows, all = aom_round_up(rows, AOM_KERNEL_ROWS);
    aom_kernel *kernel =
        (block->cached ? self->kernels->cached : self->kernels->streamed)[block->precision];
    /* Each frame starts with the rows that the one before left in the caches. */
    self->backwards = !self->backwards;
    ptrdiff_t next = (self->backwards ? -1 : 1) * (ptrdiff_t)(AOM_KERNEL_ROWS * block->pitch);

    unsigned mode = aom_subnormals_flush();
    for (size_t done = AOM_KERNEL_ROWS; done <= all; done += AOM_KERNEL_ROWS) {
        size_t first = self->backwards ? all - done : done - AOM_KERNEL_ROWS;
        aom_panel panel = aom_panels_at(block, first);
        panel.next = done < all ? next : 0;
        kernel(&panel, x, y + first);
    }
    for (size_t r = 0; block->scales && r < rows; r++)
        y[r] *= block->scales[r];
    aom_subnormals_restore(mode);
    return AOM_POLL_DONE;
}

static void destroy(aom_engine *engine)
{
    free(engine);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_SIMD,
    .has_f16 = true,
    .prepare = prepare,
    .retire = aom_host_block_retire,
    .poll = multiply,
    .destroy = destroy,
};

size_t aom_simd_cache_bytes(void)
{
    long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? (size_t)bytes : (size_t)1 << 20;
}

int aom_simd_create(aom_isa isa, size_t cache_bytes, aom_engine **engine, aom_error *error)
{
    if (isa == AOM_ISA_AUTO)
        for (isa = AOM_ISA_AVX512; !aom_isa_is_present(isa);)
            isa--;
    if (!aom_isa_is_present(isa))
        return aom_fail(error, ENOTSUP, "this processor has no %s", aom_isa_names[isa]);
    simd *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (simd){
        .base.ops = &ops, .isa = isa, .kernels = kernels_for(isa), .cache_bytes = cache_bytes};
    *engine = &self->base;
    return 0;
}

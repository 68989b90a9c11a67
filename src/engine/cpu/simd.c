/* The tuned CPU engine. */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cpu/cpu.h"
#include "engine/cpu/host_block.h"
#include "engine/cpu/kernel.h"
#include "engine/cpu/subnormals.h"

typedef struct simd {
    aom_engine base;
    aom_isa isa;
    const aom_kernels *kernels;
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
    int code = aom_host_block_create(view, AOM_AXIS_ROWS, storage->precision, block, error);
    if (code == 0)
        snprintf((*block)->kernel, sizeof(*block)->kernel, "%s",
                 aom_isa_names[((simd *)engine)->isa]);
    return code;
}

static aom_poll multiply(aom_engine *engine, int64_t deadline)
{
    (void)deadline;
    simd *self = (simd *)engine;
    const aom_host_block *block = (const aom_host_block *)engine->current;
    size_t rows = block->base.rows, columns = aom_round_up(block->base.columns, AOM_LINE_FLOATS);
    size_t all = aom_round_up(rows, AOM_KERNEL_ROWS);
    aom_kernel *kernel = block->scales ? self->kernels->f16 : self->kernels->f32;
    size_t pitch = block->stride * (block->scales ? sizeof(uint16_t) : sizeof(float));
    /* Each frame starts with the rows that the one before left in the caches. */
    self->backwards = !self->backwards;

    unsigned mode = aom_subnormals_flush();
    for (size_t done = 0; done < all; done += AOM_KERNEL_ROWS) {
        size_t first = self->backwards ? all - AOM_KERNEL_ROWS - done : done;
        /* Past the end, the last row is repeated into the result's padding. */
        const void *row[AOM_KERNEL_ROWS];
        for (size_t r = 0; r < AOM_KERNEL_ROWS; r++)
            row[r] = (const char *)block->values + aom_min_size(first + r, rows - 1) * pitch;
        kernel(row, block->base.inbox, columns, block->base.result + first);
    }
    for (size_t r = 0; block->scales && r < rows; r++)
        block->base.result[r] *= block->scales[r];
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

int aom_simd_create(aom_isa isa, aom_engine **engine, aom_error *error)
{
    if (isa == AOM_ISA_AUTO)
        for (isa = AOM_ISA_AVX512; !aom_isa_is_present(isa);)
            isa--;
    if (!aom_isa_is_present(isa))
        return aom_fail(error, ENOTSUP, "this processor has no %s", aom_isa_names[isa]);
    simd *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (simd){.base.ops = &ops, .isa = isa, .kernels = kernels_for(isa)};
    *engine = &self->base;
    return 0;
}

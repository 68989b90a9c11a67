/* The constructors of the CPU engines. */
#ifndef AOM_ENGINE_CPU_CPU_H
#define AOM_ENGINE_CPU_CPU_H

#include "engine/engine.h"

bool aom_isa_is_present(aom_isa isa);
/* One core's L2 cache, or a usual size if the system does not say. */
size_t aom_simd_cache_bytes(void);
/* Blocks of up to `cache_bytes` are laid out for staying in that cache. */
int aom_simd_create(aom_isa isa, size_t cache_bytes, aom_engine **engine, aom_error *error);

int aom_blas_create(aom_axis layout, aom_engine **engine, aom_error *error);
/* The OPENBLAS_CORETYPE that has the best AVX2 kernels for this make of processor. */
const char *aom_blas_avx2_core(void);
void aom_blas_tune_environment(void);

#endif

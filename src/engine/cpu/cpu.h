/* The constructors of the CPU engines. */
#ifndef AOM_ENGINE_CPU_CPU_H
#define AOM_ENGINE_CPU_CPU_H

#include "engine/engine.h"

bool aom_isa_is_present(aom_isa isa);
int aom_simd_create(aom_isa isa, aom_engine **engine, aom_error *error);

int aom_blas_create(aom_axis layout, aom_engine **engine, aom_error *error);
void aom_blas_tune_environment(void);

#endif

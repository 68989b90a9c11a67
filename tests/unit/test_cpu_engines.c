/* The simd engine with each instruction set, and the blas engine in each layout. */
#include "support/engine_checks.h"

#include <float.h>

#include "engine/engine.h"
#include "support/half_checks.h"

static void subnormal_weights_count_as_zero(void **state)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip_because("subnormals are flushed only on x86 and Arm");
#endif
    aom_multiplier *multiplier = subject_create(*state, 2, AOM_AXIS_ROWS);
    problem faint = problem_create((problem_shape){2, 1}, PROBLEM_BY_ROWS, 1);
    faint.values[0] = faint.values[1] = FLT_MIN / 2;
    trial it = trial_open(multiplier, faint);
    aom_error error;
    float x = 1e30F, y[2];
    assert_ok(aom_multiplier_apply(multiplier, it.matrix, &x, y, &error));
    assert_true(y[0] == 0 && y[1] == 0);
    trial_close(&it);
}

#define CPU_CHECKS(subject)                                                                        \
    ENGINE_CHECKS(subject), subject_test(subnormal_weights_count_as_zero, subject)

#define F16_CHECKS(subject) ENGINE_CHECKS(subject), HALF_CHECKS(subject)

static subject in_f16(subject engine)
{
    engine.precision = AOM_PRECISION_F16;
    return engine;
}

static void float16_is_refused(void **state)
{
    aom_error error;
    aom_multiplier *multiplier = subject_create(*state, 1, AOM_AXIS_AUTO);
    aom_matrix *matrix = NULL;
    aom_matrix_view view = {(const float[]){1}, 1, 1, 1, 1};
    assert_int_equal(
        aom_multiplier_prepare_as(multiplier, &view, AOM_PRECISION_F16, &matrix, &error), ENOTSUP);
    assert_contains(error.message, "float32 only");
    aom_multiplier_destroy(multiplier);
}

int main(void)
{
    aom_engine_tune_environment();
    subject portable = {.engine = AOM_ENGINE_SIMD, .isa = AOM_ISA_PORTABLE, .block = true};
    subject avx2 = {.engine = AOM_ENGINE_SIMD, .isa = AOM_ISA_AVX2, .block = true};
    subject avx512 = {.engine = AOM_ENGINE_SIMD, .isa = AOM_ISA_AVX512, .block = true};
    subject neon = {.engine = AOM_ENGINE_SIMD, .isa = AOM_ISA_NEON, .block = true};
    subject blas_rows = {.engine = AOM_ENGINE_BLAS, .layout = AOM_AXIS_ROWS, .block = true};
    subject blas_columns = {.engine = AOM_ENGINE_BLAS, .layout = AOM_AXIS_COLUMNS, .block = true};
    subject portable_f16 = in_f16(portable), avx2_f16 = in_f16(avx2), avx512_f16 = in_f16(avx512);
    subject neon_f16 = in_f16(neon);
    const struct CMUnitTest tests[] = {
        CPU_CHECKS(portable),
        CPU_CHECKS(avx2),
        CPU_CHECKS(avx512),
        CPU_CHECKS(neon),
        CPU_CHECKS(blas_rows),
        CPU_CHECKS(blas_columns),
        F16_CHECKS(portable_f16),
        F16_CHECKS(avx2_f16),
        F16_CHECKS(avx512_f16),
        F16_CHECKS(neon_f16),
        subject_test(float16_is_refused, blas_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

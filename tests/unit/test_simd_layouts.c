/* The simd engine's two layouts, whatever the size of this processor's cache. */
#include "support/engine_checks.h"

#include "engine/cpu/cpu.h"
#include "multiplier/internal.h"

static trial open_with_cache(const subject *engine, size_t cache_bytes, problem posed)
{
    aom_error error;
    aom_multiplier_config config = subject_config(engine, 1, AOM_AXIS_AUTO);
    aom_engine *simd = NULL;
    aom_multiplier *multiplier = NULL;
    assert_ok(aom_simd_create(engine->isa, cache_bytes, &simd, &error));
    assert_ok(aom_multiplier_adopt(&config, &simd, &multiplier, &error));
    return trial_open_as(multiplier, posed, engine->precision);
}

/* Two frames, for both directions. */
static void check_shape(const subject *engine, problem_shape shape, problem_storage storage)
{
    trial cached = open_with_cache(engine, SIZE_MAX, problem_create(shape, storage, 1));
    trial streamed = open_with_cache(engine, 0, problem_create(shape, storage, 1));
    for (int frame = 0; frame < 2; frame++) {
        trial_run(&cached, 1);
        trial_run(&streamed, 1);
        assert_memory_equal(cached.problem.y, streamed.problem.y, shape.rows * sizeof(float));
    }
    trial_close(&cached);
    trial_close(&streamed);
}

/* Around a panel, a cache line, the prefetch distance, a page and a run. */
static void both_layouts_give_the_same_right_bits(void **state)
{
    const size_t rows[] = {1, 7, 8, 9, 27};
    const size_t columns[] = {1, 16, 17, 32, 33, 128, 129, 257, 1024, 2048, 2049, 4111};
    subject engine = *(const subject *)*state;
    subject_require(&engine);
    for (engine.precision = AOM_PRECISION_F32; engine.precision <= AOM_PRECISION_F16;
         engine.precision++)
        for (size_t r = 0; r < COUNT(rows); r++)
            for (size_t c = 0; c < COUNT(columns); c++)
                check_shape(&engine, (problem_shape){rows[r], columns[c]},
                            (r + c) % PROBLEM_STORAGES);
}

int main(void)
{
    subject portable = {.isa = AOM_ISA_PORTABLE}, avx2 = {.isa = AOM_ISA_AVX2},
            avx512 = {.isa = AOM_ISA_AVX512}, neon = {.isa = AOM_ISA_NEON};
    const struct CMUnitTest tests[] = {
        subject_test(both_layouts_give_the_same_right_bits, portable),
        subject_test(both_layouts_give_the_same_right_bits, avx2),
        subject_test(both_layouts_give_the_same_right_bits, avx512),
        subject_test(both_layouts_give_the_same_right_bits, neon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The whole path on the CPU, against its float64 model: each stage alone, and all together. */
#include "support/trial.h"

static void each_calibration_stage_agrees(void **state)
{
    static const trial trials[] = {
        {"dark", .stages = WITH_DARK, .type = AOM_UINT16},
        {"flat", .stages = WITH_FLAT, .type = AOM_INT32},
        {"mask", .stages = WITH_MASK},
        {"weights", .stages = WITH_MASK | WITH_WEIGHTS},
        {"normalize", .stages = WITH_NORMALIZE, .type = AOM_UINT16},
        {"reference", .stages = WITH_REFERENCE},
        {"masked_reference", .stages = WITH_MASK | WITH_WEIGHTS | WITH_REFERENCE},
        {"scaled_reference", .stages = WITH_NORMALIZE | WITH_REFERENCE},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void calibration_agrees_for_each_pixel_type(void **state)
{
    static const trial trials[] = {
        {"uint16", .stages = WITH_CALIBRATION | WITH_PUBLISH, .type = AOM_UINT16},
        {"int16", .stages = WITH_CALIBRATION | WITH_PUBLISH, .type = AOM_INT16},
        {"int32", .stages = WITH_CALIBRATION | WITH_PUBLISH, .type = AOM_INT32},
        {"float32", .stages = WITH_CALIBRATION | WITH_PUBLISH, .type = AOM_FLOAT32},
        {"float64", .stages = WITH_CALIBRATION | WITH_PUBLISH, .type = AOM_FLOAT64},
        {"nothing_but_publish", .stages = WITH_PUBLISH, .type = AOM_UINT16},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void each_modal_stage_agrees(void **state)
{
    static const trial trials[] = {
        {"alpha", .stages = WITH_ALPHA},
        {"mode_norm", .stages = WITH_MODE_NORM},
        {"masked_mode_norm", .stages = WITH_MODE_NORM | WITH_MASK | WITH_ALPHA},
        {"gain", .stages = WITH_GAIN},
        {"leak", .stages = WITH_GAIN | WITH_MULT},
        {"limit", .stages = WITH_REFERENCE | WITH_FILTER},
        {"numbers", .stages = WITH_REFERENCE | WITH_FILTER | AS_NUMBERS},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void each_mirror_stage_agrees(void **state)
{
    static const trial trials[] = {
        {"inputs_first", .stages = WITH_PROJECTION},
        {"outputs_first", .stages = WITH_PROJECTION | AS_OUTPUTS_FIRST},
        {"offset", .stages = WITH_OFFSET},
        {"add", .stages = WITH_ADD},
        {"min", .stages = WITH_MIN},
        {"max", .stages = WITH_MAX},
        {"step", .stages = WITH_STEP},
        {"numbers", .stages = WITH_OFFSET | WITH_CLIP | AS_NUMBERS},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void the_state_follows_the_clip(void **state)
{
    enum {
        CLIPPED = WITH_REFERENCE | WITH_GAIN | WITH_MULT | WITH_CLIP | WITH_PUBLISH
    };
    static const trial trials[] = {
        {"zonal", .stages = CLIPPED},
        {"modal", .stages = CLIPPED | WITH_PROJECTION},
        {"turned", .stages = CLIPPED | WITH_PROJECTION | AS_OUTPUTS_FIRST},
        {"deficient", .stages = CLIPPED | WITH_PROJECTION | AS_DEFICIENT},
        {"wide", .stages = CLIPPED | WITH_PROJECTION | AS_WIDE},
        {"dithered", .stages = CLIPPED | WITH_OFFSET | WITH_ADD},
    };
    trials_run(*state, trials, COUNT(trials));
}

static void polc_agrees(void **state)
{
    enum {
        LOOP = WITH_REFERENCE | WITH_GAIN | WITH_MULT
    };
    static const trial trials[] = {
        {"one", .stages = LOOP, .delay = 1},
        {"three", .stages = LOOP | AS_OUTPUTS_FIRST, .delay = 3},
        {"fraction", .stages = LOOP, .delay = 2.25},
        {"masked", .stages = LOOP | WITH_CALIBRATION, .delay = 1.5},
        {"modal", .stages = LOOP | WITH_PROJECTION | WITH_MODE_NORM | WITH_ALPHA, .delay = 2},
        {"clipped", .stages = LOOP | WITH_OFFSET | WITH_ADD | WITH_CLIP, .delay = 4.9},
    };
    trials_run(*state, trials, COUNT(trials));
}

int main(void)
{
    static const backend simd = {"simd", "cpu"}, blas = {"blas", "cpu"};
    const struct CMUnitTest tests[] = {
        scene_test_with(each_calibration_stage_agrees, simd),
        scene_test_with(calibration_agrees_for_each_pixel_type, simd),
        scene_test_with(each_modal_stage_agrees, simd),
        scene_test_with(each_mirror_stage_agrees, simd),
        scene_test_with(the_state_follows_the_clip, simd),
        scene_test_with(polc_agrees, simd),
        scene_test_with(all_stages_agree_on_any_partitions, simd),
        scene_test_with(all_stages_agree_on_any_partitions, blas),
        scene_test_with(sliced_readouts_agree, simd),
        scene_test_with(large_projections_agree_on_any_partitions, simd),
        scene_test_with(large_projections_agree_on_any_partitions, blas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

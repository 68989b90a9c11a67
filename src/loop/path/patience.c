/* Waiting for a multiplier. Another rank may take its whole deadline, and a ramp must not stand
 * still meanwhile and then jump. */
#include "loop/path/frame.h"

bool aom_path_await(aom_path *path, aom_multiplier *multiplier, aom_stage stage, bool may_open)
{
    if (!aom_multiplier_has_deadline(multiplier))
        return aom_multiplier_await(multiplier, stage, AOM_NEVER, &path->failure) == 0;
    int64_t began = aom_now(),
            slice = path->wiring.course->activity == AOM_RAMPING ? 0 : AOM_ATTENTION;
    int code;
    while ((code = aom_multiplier_await(multiplier, stage, aom_now() + slice, &path->failure)) ==
           ETIMEDOUT)
        slice = aom_steering_bide(path, may_open);
    /* The camera was not watched, so this time is no pause of its. */
    if (path->last_frame != 0)
        path->last_frame += aom_now() - began;
    return code == 0;
}

bool aom_path_multiply(aom_path *path, const aom_product *product)
{
    aom_multiplier_begin(product->multiplier, product->prepared);
    aom_multiplier_feed(product->multiplier, product->columns);
    if (!aom_path_await(path, product->multiplier, AOM_STAGE_OVER, false))
        return false;
    aom_multiplier_collect(product->multiplier, product->result);
    return true;
}

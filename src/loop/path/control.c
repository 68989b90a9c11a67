/* From the measured modes to the command: filter, projection, offset and add. */
#include <math.h>
#include <string.h>

#include "array/convert.h"
#include "loop/law/vectors.h"
#include "loop/path/frame.h"
#include "stream/cursor.h"

/* A copy that is torn is dropped, and the content before it serves once more. */
static void read_add(aom_path *path)
{
    const aom_stream *stream = path->wiring.ports->add;
    aom_extras *extras = &path->extras;
    aom_frame frame;
    if (!stream || !aom_stream_peek(stream, &frame))
        return;
    int64_t written = aom_stream_written(stream);
    if (extras->add_read && frame.count == extras->add_count && written == extras->add_written)
        return;
    aom_convert_to_float(extras->incoming, frame.pixels, aom_stream_describe(stream)->type,
                         path->mirror.count);
    if (!aom_stream_intact(stream, &frame))
        return;
    float *old = extras->add;
    extras->add = extras->incoming;
    extras->incoming = old;
    extras->add_count = frame.count;
    extras->add_written = written;
    extras->add_read = true;
}

static double fade_left(aom_extras *extras, const aom_parameters *set, int64_t now)
{
    if (extras->fading && extras->fade_start == 0)
        extras->fade_start = now;
    extras->fading = extras->fading && set->state && now - extras->fade_start < set->ramp_time;
    return extras->fading ? 1 - (double)(now - extras->fade_start) / (double)set->ramp_time : 0;
}

static const double *find_bias(aom_path *path, const aom_parameters *set)
{
    aom_extras *extras = &path->extras;
    double left = fade_left(extras, set, path->control_start);
    if (!path->wiring.ports->add && !extras->fading)
        return set->offset;
    read_add(path);
    for (size_t i = 0; i < set->outputs; i++)
        extras->sum[i] = (set->offset ? set->offset[i] : 0) + extras->add[i] +
                         (extras->fading ? left * extras->fade[i] : 0);
    return extras->sum;
}

aom_outcome aom_control_step(aom_path *path, const aom_parameters *set)
{
    const float *values = set->matrix->result;
    /* Without a projection, the excess is free until the clip. */
    float *modes = set->projection ? set->projection->input : path->mirror.excess;
    /* A rank was late while the state was being fitted, or unwound. */
    if (set->state && !set->state->fitted)
        return AOM_LATE;
    path->stepped = true;
    if (set->state && !aom_filter_modes(set, values, modes))
        return AOM_RESULT_NOT_FINITE;
    if (set->state)
        values = modes;
    if (set->projection) {
        if (!set->state)
            memcpy(modes, values, set->modes * sizeof *modes);
        if (!aom_path_multiply(path, set->projection))
            return aom_path_setback(path);
        values = set->projection->result;
    }
    path->extras.bias = find_bias(path, set);
    bool finite = aom_add_bias(path->mirror.next, values, path->extras.bias, set->outputs);
    return finite ? AOM_PUBLISHED : AOM_RESULT_NOT_FINITE;
}

static bool unwind(aom_path *path, const aom_parameters *set)
{
    const aom_mirror *mirror = &path->mirror;
    if (!set->inverse) {
        /* c + clipped - unclipped, in a form that no wild frame's rounding is left in. */
        const double *bias = path->extras.bias;
        for (size_t i = 0; i < set->modes; i++)
            if (mirror->excess[i] != 0)
                set->state->c[i] = mirror->held[i] - (bias ? bias[i] : 0);
        return true;
    }
    memcpy(set->inverse->input, mirror->excess, set->outputs * sizeof(float));
    if (!aom_path_multiply(path, set->inverse))
        return false;
    aom_add_to_state(set, set->inverse->result);
    return true;
}

bool aom_control_settle(aom_path *path, const aom_parameters *set)
{
    aom_course *course = path->wiring.course;
    if (course->frames_left > 0 && --course->frames_left == 0)
        aom_course_open(course, AOM_CAUSE_COUNT);
    if (path->wiring.ports->add)
        memcpy(path->extras.added, path->extras.add, set->outputs * sizeof(float));
    aom_state *state = set->state;
    if (!state)
        return true;
    double *old = state->c;
    state->c = state->next;
    state->next = old;
    state->fitted = path->mirror.clipped == 0 || unwind(path, set);
    return state->fitted;
}

static float finite_or_zero(double value)
{
    return isfinite((float)value) ? (float)value : 0;
}

bool aom_control_refit(aom_path *path, const aom_parameters *set)
{
    aom_extras *extras = &path->extras;
    const float *held = path->mirror.held;
    float *own = set->inverse ? set->inverse->input : extras->fade;
    for (size_t i = 0; i < set->outputs; i++)
        own[i] =
            finite_or_zero((double)held[i] - (set->offset ? set->offset[i] : 0) - extras->added[i]);
    if (set->inverse && !aom_path_multiply(path, set->inverse))
        return false;

    const float *fitted = set->inverse ? set->inverse->result : own;
    float *modes = set->projection ? set->projection->input : own;
    for (size_t k = 0; k < set->modes; k++) {
        set->state->c[k] = fmin(fmax(finite_or_zero(fitted[k]), -set->limit[k]), set->limit[k]);
        modes[k] = (float)set->state->c[k];
    }
    if (set->projection && !aom_path_multiply(path, set->projection))
        return false;

    /* What `add` has become since the last command fades in too. */
    read_add(path);
    const float *expressed = set->projection ? set->projection->result : modes;
    for (size_t i = 0; i < set->outputs; i++)
        extras->fade[i] = finite_or_zero((double)held[i] - (set->offset ? set->offset[i] : 0) -
                                         finite_or_zero(extras->add[i]) - expressed[i]);
    extras->fading = true;
    extras->fade_start = 0;
    set->state->fitted = true;
    return true;
}

#include "loop/path/mirror.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "loop/law/vectors.h"
#include "stream/owner.h"

bool aom_mirror_init(aom_mirror *mirror, aom_stream *stream, aom_signature *last_write)
{
    size_t count = aom_stream_describe(stream)->frame_pixels;
    *mirror = (aom_mirror){.last_write = last_write,
                           .stream = stream,
                           .count = count,
                           .held = aom_lines_alloc(count, sizeof(float)),
                           .next = aom_lines_alloc(count, sizeof(float)),
                           .excess = aom_lines_alloc(count, sizeof(float))};
    return mirror->held && mirror->next && mirror->excess;
}

void aom_mirror_clear(aom_mirror *mirror)
{
    free(mirror->held);
    free(mirror->next);
    free(mirror->excess);
}

aom_touch aom_mirror_touch(const aom_mirror *mirror)
{
    if (aom_stream_count(mirror->stream) == mirror->seen)
        return AOM_UNTOUCHED;
    return aom_stream_is_lost(mirror->stream) ? AOM_RECREATED : AOM_WRITTEN;
}

bool aom_mirror_is_ours(const aom_mirror *mirror)
{
    return mirror->last_write->inode == aom_stream_describe(mirror->stream)->inode &&
           mirror->last_write->count == aom_stream_count(mirror->stream);
}

void aom_mirror_look(aom_mirror *mirror, const aom_parameters *set, int64_t patience)
{
    if (aom_stream_read(mirror->stream, mirror->next, &mirror->seen, patience, NULL) != 0) {
        if (patience == 0 || aom_stream_is_lost(mirror->stream))
            return;
        mirror->seen = aom_stream_count(mirror->stream);
        aom_stream_glance(mirror->stream, mirror->next);
    }
    for (size_t i = 0; i < mirror->count; i++)
        mirror->held[i] = isfinite(mirror->next[i]) ? mirror->next[i]
                          : set->offset             ? (float)set->offset[i]
                                                    : 0;
}

void aom_mirror_clip(aom_mirror *mirror, const aom_parameters *set)
{
    mirror->clipped = aom_clip(set, mirror->held, mirror->next, mirror->excess);
}

bool aom_mirror_write(aom_mirror *mirror, const aom_trigger *trigger)
{
    if (aom_stream_write(mirror->stream, mirror->next, trigger, NULL) != 0)
        return false;
    /* Not read back, so that a write which slipped in just before is still noticed. */
    mirror->seen++;
    *mirror->last_write = (aom_signature){aom_stream_describe(mirror->stream)->inode, mirror->seen};
    float *old = mirror->held;
    mirror->held = mirror->next;
    mirror->next = old;
    return true;
}

bool aom_mirror_has_reached(const aom_mirror *mirror, const aom_parameters *set,
                            const float *target)
{
    for (size_t i = 0; i < mirror->count; i++) {
        float goal = set->least ? fminf(fmaxf(target[i], set->least[i]), set->most[i]) : target[i];
        float held = mirror->held[i];
        /* A step too small to change so large a value will never get there. */
        if (held != goal && !(set->step && held + copysignf(set->step[i], goal - held) == held))
            return false;
    }
    return true;
}

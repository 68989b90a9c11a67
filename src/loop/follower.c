/* The thread that takes up each write to a stream that an array follows. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "loop/change.h"
#include "loop/internal.h"
#include "stream/inspect.h"

#define RETRY_TIME AOM_SECOND
#define TICK (10 * AOM_MS)
#define IDLE_TICK (100 * AOM_MS)
#define LOG_INTERVAL (10 * AOM_SECOND)

typedef struct watch {
    char name[AOM_NAME_BYTES]; /* "" if the key follows nothing */
    aom_stream *stream;
    aom_stamp in_use, latest; /* zeros for a stream that is absent */
    bool readable;            /* not in the middle of a write */
    aom_stamp whole;          /* at the last look that found it so */
    int64_t written;          /* likewise */
    bool rewritten;           /* its counter has restarted onto the count in use */
    aom_stall stall;
    bool stalled;
    int64_t next_log;
} watch;

typedef struct follower {
    aom_loop *loop;
    uint64_t changes; /* of the loop, when the watches were last brought up to date */
    aom_sides sides;  /* likewise */
    bool resolved;
    watch watch[AOM_ARRAY_KEYS];
    int64_t retry_at; /* an update that another rank did not take in time; 0 for none */
} follower;

/* True if the recipe or the sides have changed, since an update that was refused may fit now. */
static bool read_recipe(follower *self)
{
    aom_loop *loop = self->loop;
    pthread_mutex_lock(&loop->tending);
    bool changed =
        self->changes != loop->changes + 1 || !aom_sides_equal(&self->sides, &loop->sides);
    self->changes = loop->changes + 1;
    self->sides = loop->sides;
    self->resolved = loop->set;
    for (int key = 0; changed && key < AOM_ARRAY_KEYS; key++) {
        watch *it = &self->watch[key];
        const aom_array_setting *setting = &loop->recipe->settings.array[key];
        const char *name = setting->form == AOM_FORM_STREAM ? setting->path : "";
        if (strcmp(it->name, name) != 0) {
            aom_stream_close(it->stream);
            *it = (watch){0};
            memcpy(it->name, name, strnlen(name, sizeof it->name - 1));
            json_object_del(loop->follow_errors, aom_array_roles[key].key);
        }
        const aom_ingredient *ingredient = loop->recipe->ingredient[key];
        it->in_use = ingredient ? ingredient->stamp : (aom_stamp){0};
    }
    pthread_mutex_unlock(&loop->tending);
    return changed;
}

static void note_fault(aom_loop *loop, const aom_error *why)
{
    aom_error fault;
    aom_error_set(&fault, why->code, "followed %s", why->message);
    pthread_mutex_lock(&loop->tending);
    aom_health_note(&loop->health, loop->settings.name, &fault);
    pthread_mutex_unlock(&loop->tending);
}

static bool is_rewritten(watch *it, const aom_frame *frame)
{
    int64_t written = aom_stream_written(it->stream);
    if (frame->count != it->latest.count || !aom_stream_intact(it->stream, frame))
        return false;
    bool rewritten = aom_stamp_equal(&it->whole, &it->latest) && written != it->written;
    it->whole = it->latest;
    it->written = written;
    return rewritten;
}

/* True if the stream is not as it was at the last look. */
static bool look(const follower *self, watch *it)
{
    aom_error why;
    if (it->stream && aom_stream_verify(it->stream, &why) != 0) {
        note_fault(self->loop, &why);
        aom_stream_close(it->stream);
        it->stream = NULL;
    }
    if (!it->stream)
        aom_stream_open_read_only(self->loop->site->directory, it->name, &it->stream, NULL);
    aom_stamp before = it->latest;
    it->latest = it->stream ? aom_stamp_of(it->stream) : (aom_stamp){0};
    /* A writer counts before it lowers its flag, and may stall between the two. */
    bool was_readable = it->readable;
    aom_frame frame;
    it->readable = it->stream && aom_stream_peek(it->stream, &frame);
    bool rewritten = it->readable && is_rewritten(it, &frame);
    it->rewritten = (it->rewritten || rewritten) && aom_stamp_equal(&it->latest, &it->in_use);
    return !aom_stamp_equal(&before, &it->latest) || (it->readable && !was_readable) || rewritten;
}

static void report(follower *self, int key, const aom_error *refusal)
{
    aom_loop *loop = self->loop;
    const char *name = aom_array_roles[key].key;
    pthread_mutex_lock(&loop->tending);
    bool was_sound = !json_object_get(loop->follow_errors, name);
    if (refusal)
        json_object_set_new(loop->follow_errors, name, aom_json_text(refusal->message));
    else
        json_object_del(loop->follow_errors, name);
    const aom_ingredient *taken = loop->recipe->ingredient[key];
    uint32_t crc = taken ? taken->crc : 0;
    pthread_mutex_unlock(&loop->tending);

    watch *it = &self->watch[key];
    it->rewritten = it->rewritten && refusal;
    if (aom_now() < it->next_log && !(refusal && was_sound))
        return;
    it->next_log = aom_now() + LOG_INTERVAL;
    if (refusal)
        aom_log(AOM_LOG_WARNING, "%s; keeping the last good %s", refusal->message, name);
    else
        aom_log(AOM_LOG_INFO, "loop \"%s\": %s follows stream \"%s\", now with crc32 %08x",
                loop->settings.name, name, it->name, crc);
}

/* `keys` has a bit for each. Refusals are reported only for a single key. */
static bool take(follower *self, unsigned keys)
{
    aom_change change;
    aom_error error;
    int code = aom_change_begin(self->loop, &change, &error);
    change.passing = true;
    for (int key = 0; code == 0 && key < AOM_ARRAY_KEYS; key++)
        if (keys >> key & 1 && change.recipe->settings.array[key].form == AOM_FORM_STREAM)
            aom_recipe_forget(change.recipe, key);
    if (code == 0)
        code = aom_change_prepare(&change, &error);
    if (code == 0)
        code = aom_change_commit(&change, &error);
    aom_change_end(&change);
    if (code == ETIMEDOUT)
        self->retry_at = aom_now() + RETRY_TIME;
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        if (keys >> key & 1 && (code == 0 || keys == 1U << key))
            report(self, key, code == 0 ? NULL : &error);
    return code == 0;
}

/* All together if that works, or all but one, so that a stream which is wrong holds up neither the
 * others nor a pair that fits only as such; failing that, one by one. */
static void take_what_fits(follower *self, unsigned keys)
{
    int count = __builtin_popcount(keys);
    if (count > 1 && take(self, keys))
        return;
    for (int key = 0; count > 2 && key < AOM_ARRAY_KEYS; key++)
        if (keys >> key & 1 && take(self, keys & ~(1U << key))) {
            keys = 1U << key;
            break;
        }
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        if (keys >> key & 1)
            take(self, 1U << key);
}

static void clear_errors(aom_loop *loop, unsigned but_keys)
{
    pthread_mutex_lock(&loop->tending);
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        if (!(but_keys >> key & 1))
            json_object_del(loop->follow_errors, aom_array_roles[key].key);
    pthread_mutex_unlock(&loop->tending);
}

/* A writer that dies with its flag up brings no update to refuse. */
static void mind_writer(follower *self, int key)
{
    watch *it = &self->watch[key];
    aom_error why;
    bool stalled =
        it->stream && aom_writer_has_stalled(&it->stall, it->stream, &why) && !it->readable;
    if (stalled && !it->stalled) {
        note_fault(self->loop, &why);
        aom_error_prepend(&why, why.code, "loop \"%s\"", self->loop->settings.name);
        report(self, key, &why);
    }
    it->stalled = stalled;
}

/* False if nothing is followed. */
static bool follow(follower *self)
{
    bool news = read_recipe(self), any = false;
    if (self->retry_at != 0 && aom_now() >= self->retry_at) {
        self->retry_at = 0;
        news = true;
    }
    unsigned behind = 0, stalled = 0;
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        watch *it = &self->watch[key];
        if (!it->name[0])
            continue;
        any = true;
        news |= look(self, it);
        behind |= (unsigned)(it->rewritten || !aom_stamp_equal(&it->latest, &it->in_use)) << key;
        if (self->resolved)
            mind_writer(self, key);
        stalled |= (unsigned)it->stalled << key;
    }
    if (any && news && !self->resolved) {
        /* The keeper will try again. */
        pthread_mutex_lock(&self->loop->changing);
        self->loop->tried_result.code = 0;
        pthread_mutex_unlock(&self->loop->changing);
    } else if (any && news) {
        clear_errors(self->loop, behind | stalled);
        take_what_fits(self, behind);
    }
    return any;
}

void *aom_loop_follow(void *argument)
{
    follower self = {.loop = argument};
    aom_loop *loop = self.loop;
    for (int64_t tick = TICK; !aom_beacon_wait(&loop->site->stop, 0, 0, aom_now() + tick);) {
        tick = follow(&self) ? TICK : IDLE_TICK;
        if (pthread_mutex_trylock(&loop->changing) == 0) {
            aom_loop_sweep(loop);
            pthread_mutex_unlock(&loop->changing);
        }
    }
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        aom_stream_close(self.watch[key].stream);
    return NULL;
}

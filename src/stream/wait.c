/* Waiting for a frame, or for one post. */
#include <errno.h>

#include "base/clock.h"
#include "stream/handle.h"

/* Some writers post before they raise cnt0, so a post without a frame is followed by a short spin
 * and then by naps, each as long as the time since the post. The naps never exceed LONGEST_NAP,
 * which also bounds the harm of a post that another reader stole. */
#define RECHECK_SPIN (20 * AOM_US)
#define SHORTEST_NAP (50 * AOM_US)
#define LONGEST_NAP (100 * AOM_MS)

/* After this many posts without a frame, each within LONGEST_NAP of the last, the semaphore is
 * heeded only once every DEAF_TIME. */
enum {
    TOLERATED_FALSE_ALARMS = 8
};
#define DEAF_TIME (10 * AOM_MS)

/* Without a semaphore, polls are a sixteenth of the idle time apart, up to this. */
#define LONGEST_POLL (10 * AOM_MS)

enum {
    POLLS_PER_CLOCK_READ = 16
};

static bool peek_new(const aom_stream *stream, uint64_t after, aom_frame *frame)
{
    /* Until cnt0 moves, touch no other cache line that the writer needs. */
    return __atomic_load_n(&stream->header->cnt0, __ATOMIC_RELAXED) != after &&
           aom_stream_peek(stream, frame) && frame->count != after;
}

static bool spin_for_frame(const aom_stream *stream, uint64_t after, int64_t until,
                           aom_frame *frame)
{
    do {
        for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
            if (peek_new(stream, after, frame))
                return true;
            aom_relax();
        }
    } while (aom_now() < until);
    return false;
}

static int64_t nap_length(int64_t wanted, int64_t longest)
{
    return wanted < SHORTEST_NAP ? SHORTEST_NAP : aom_earlier(wanted, longest);
}

static int poll_for_frame(aom_stream *stream, uint64_t after, int64_t deadline, aom_frame *frame)
{
    for (int64_t now = aom_now(); now < deadline; now = aom_now()) {
        int64_t nap = nap_length((now - stream->wait.idle_since) / 16, LONGEST_POLL);
        aom_sleep(aom_earlier(nap, deadline - now));
        if (peek_new(stream, after, frame))
            return 0;
    }
    return ETIMEDOUT;
}

/* In a stream that is lost, a semaphore's place may hold the pixels of another. */
static bool take_post(const aom_stream *stream, const aom_semaphore *semaphore)
{
    return aom_semaphore_value(semaphore) > 0 && !aom_stream_is_lost(stream) &&
           aom_semaphore_try(semaphore);
}

static unsigned take_posts(const aom_stream *stream, const aom_semaphore *semaphore)
{
    return aom_stream_is_lost(stream) ? 0 : aom_semaphore_drain(semaphore);
}

/* May give up before the deadline. */
static bool sleep_for_post(const aom_stream *stream, const aom_semaphore *semaphore,
                           int64_t deadline)
{
    if (aom_stream_is_lost(stream)) {
        aom_sleep(aom_earlier(deadline - aom_now(), LONGEST_NAP));
        return false;
    }
    aom_semaphore_sleep(semaphore, deadline);
    if (!aom_stream_is_lost(stream))
        aom_semaphore_rise(semaphore);
    return take_post(stream, semaphore);
}

/* A post came, and no frame with it. */
static bool recheck(aom_stream *stream, uint64_t after, int64_t deadline, aom_frame *frame)
{
    aom_wait_state *state = &stream->wait;
    int64_t now = aom_now();
    if (now - state->last_post > LONGEST_NAP)
        state->false_alarms = 0;
    state->last_post = now;
    if (state->false_alarms < TOLERATED_FALSE_ALARMS) {
        state->false_alarms++;
        return spin_for_frame(stream, after, aom_earlier(now + RECHECK_SPIN, deadline), frame);
    }
    if (now < deadline)
        aom_sleep(aom_earlier(DEAF_TIME, deadline - now));
    return peek_new(stream, after, frame);
}

static int sleep_for_frame(aom_stream *stream, const aom_semaphore *semaphore, uint64_t after,
                           int64_t deadline, aom_frame *frame)
{
    aom_wait_state *state = &stream->wait;
    for (;;) {
        /* Drain, then look, then sleep: a frame that the look misses is posted after the drain.
         * The fence pairs with the writer's, who skips a semaphore that it sees at the cap. */
        stream->posts = take_posts(stream, semaphore);
        bool posted = stream->posts > 0;
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        if (peek_new(stream, after, frame)) {
            /* One of those posts may have been the next frame's, come early. */
            if (posted)
                state->last_post = aom_now();
            return 0;
        }
        int64_t now = aom_now();
        if (!posted && now < deadline) {
            int64_t nap = nap_length(now - state->last_post, LONGEST_NAP);
            posted = sleep_for_post(stream, semaphore, aom_earlier(now + nap, deadline));
            stream->posts = posted;
        }
        if (peek_new(stream, after, frame) || (posted && recheck(stream, after, deadline, frame))) {
            state->last_post = 0;
            return 0;
        }
        if (aom_now() >= deadline)
            return ETIMEDOUT;
    }
}

static int find_frame(aom_stream *stream, const aom_semaphore *claimed, uint64_t after,
                      int64_t spin_ns, int64_t timeout_ns, aom_frame *frame)
{
    if (peek_new(stream, after, frame))
        return 0;
    if (timeout_ns <= 0)
        return ETIMEDOUT;
    int64_t start = aom_now(), deadline = aom_later(start, timeout_ns);
    if (spin_ns > 0 &&
        spin_for_frame(stream, after, aom_earlier(aom_later(start, spin_ns), deadline), frame))
        return 0;
    /* A caller who only ever spins pays for no drain and no system call. */
    if (spin_ns >= timeout_ns)
        return ETIMEDOUT;

    aom_wait_state *state = &stream->wait;
    if (state->after != after || state->idle_since == 0)
        *state = (aom_wait_state){after, start, state->last_post, 0};
    if (claimed && claimed->posix)
        return sleep_for_frame(stream, claimed, after, deadline, frame);
    return poll_for_frame(stream, after, deadline, frame);
}

/* With a post for each frame since `after`, the last is this frame's, and follows its pixels. */
static void await_posts(aom_stream *stream, const aom_semaphore *claimed, uint64_t after,
                        aom_frame *frame)
{
    uint64_t owed = frame->count - after;
    int64_t until = aom_later(aom_now(), stream->post_patience);
    for (; stream->posts < owed && aom_now() < until; aom_relax())
        stream->posts += take_posts(stream, claimed);
    /* One of them may be the next frame's, come early. */
    if (stream->posts > owed)
        stream->wait.last_post = aom_now();
    /* A ring's cnt1 may have been late too. */
    aom_frame settled;
    if (aom_stream_peek(stream, &settled) && settled.count == frame->count)
        *frame = settled;
}

int aom_stream_wait(aom_stream *stream, int semaphore, uint64_t after, int64_t spin_ns,
                    int64_t timeout_ns, aom_frame *frame)
{
    const aom_semaphore *claimed = aom_stream_semaphore(stream, semaphore);
    if (!claimed || stream->post_patience == 0)
        return find_frame(stream, claimed, after, spin_ns, timeout_ns, frame);

    stream->posts = take_posts(stream, claimed);
    int code = 0;
    if (!peek_new(stream, after, frame)) {
        /* Posts without a frame vouch for nothing, though one may be about to follow them. */
        if (stream->posts > 0)
            stream->wait.last_post = aom_now();
        stream->posts = 0;
        code = find_frame(stream, claimed, after, spin_ns, timeout_ns, frame);
    }
    if (code == 0)
        await_posts(stream, claimed, after, frame);
    return code;
}

int aom_stream_sem_wait(aom_stream *stream, int index, int64_t spin_ns, int64_t timeout_ns)
{
    const aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    if (!semaphore)
        return EINVAL;
    if (take_post(stream, semaphore))
        return 0;
    if (timeout_ns <= 0)
        return ETIMEDOUT;

    int64_t now = aom_now(), deadline = aom_later(now, timeout_ns);
    int64_t spin_until = aom_earlier(aom_later(now, spin_ns), deadline);
    for (; now < spin_until; now = aom_now())
        for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
            if (take_post(stream, semaphore))
                return 0;
            aom_relax();
        }
    for (; now < deadline; now = aom_now())
        if (sleep_for_post(stream, semaphore, deadline))
            return 0;
    return take_post(stream, semaphore) ? 0 : ETIMEDOUT;
}

unsigned aom_stream_sem_drain(aom_stream *stream, int index)
{
    const aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    return semaphore ? take_posts(stream, semaphore) : 0;
}

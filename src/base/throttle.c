#include "base/throttle.h"

#include <stdio.h>
#include <string.h>

#define ABOUT_A_LOOP "loop \""

/* FNV-1a. */
static uint64_t mix(uint64_t hash, char byte)
{
    return (hash ^ (unsigned char)byte) * UINT64_C(0x100000001b3);
}

static uint64_t kind_key(int level, const char *format, const char *text)
{
    uint64_t hash = mix(UINT64_C(0xcbf29ce484222325), (char)level);
    for (; *format; format++)
        hash = mix(hash, *format);
    if (strncmp(text, ABOUT_A_LOOP, strlen(ABOUT_A_LOOP)) == 0)
        for (text += strlen(ABOUT_A_LOOP); *text && *text != '"'; text++)
            hash = mix(hash, *text);
    return hash;
}

static uint64_t repeat_key(uint64_t hash, const char *text)
{
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '"';
        if (quoted || *text < '0' || *text > '9')
            hash = mix(hash, *text);
    }
    return hash;
}

/* A new key takes the place of the one that has least to remember. */
static size_t find(aom_allowance *table, uint64_t key)
{
    size_t idlest = 0;
    for (size_t i = 0; i < AOM_THROTTLE_SLOTS; i++) {
        if (table[i].key == key)
            return i;
        if (table[i].whole_at < table[idlest].whole_at)
            idlest = i;
    }
    table[idlest] = (aom_allowance){.key = key};
    return idlest;
}

static bool has_room(const aom_allowance *allowance, int burst, int64_t period, int64_t now)
{
    return allowance->whole_at - now <= (burst - 1) * period;
}

static void spend(aom_allowance *allowance, int64_t period, int64_t now)
{
    allowance->whole_at = (allowance->whole_at > now ? allowance->whole_at : now) + period;
}

static void count_drop(aom_drops *drops, int level, const char *text, int64_t now)
{
    if (drops->count++ == 0 && drops->due < now + AOM_DROPS_DELAY)
        drops->due = now + AOM_DROPS_DELAY;
    drops->level = level;
    drops->last_at = now;
    snprintf(drops->last, sizeof drops->last, "%s", text);
}

bool aom_throttle_admit(aom_throttle *throttle, int level, const char *format, const char *text,
                        int64_t now)
{
    uint64_t key = kind_key(level, format, text);
    size_t slot = find(throttle->kinds, key);
    aom_allowance *kind = &throttle->kinds[slot];
    aom_allowance *repeat = &throttle->repeats[find(throttle->repeats, repeat_key(key, text))];
    if (!has_room(kind, AOM_KIND_BURST, AOM_KIND_PERIOD, now) ||
        !has_room(repeat, AOM_REPEAT_BURST, AOM_REPEAT_PERIOD, now)) {
        /* Keeps its place for as long as it floods. */
        if (kind->whole_at < now)
            kind->whole_at = now;
        count_drop(&throttle->drops[slot], level, text, now);
        return false;
    }
    spend(kind, AOM_KIND_PERIOD, now);
    spend(repeat, AOM_REPEAT_PERIOD, now);
    return true;
}

bool aom_throttle_take_drops(aom_throttle *throttle, int64_t now, bool all, aom_drops *drops)
{
    aom_drops *oldest = NULL;
    for (aom_drops *it = throttle->drops; it < throttle->drops + AOM_THROTTLE_SLOTS; it++)
        if (it->count > 0 && (all || it->due <= now) && (!oldest || it->last_at < oldest->last_at))
            oldest = it;
    if (!oldest)
        return false;
    *drops = *oldest;
    oldest->count = 0;
    oldest->due = now + AOM_DROPS_PERIOD;
    return true;
}

bool aom_throttle_has_drops(const aom_throttle *throttle)
{
    for (size_t i = 0; i < AOM_THROTTLE_SLOTS; i++)
        if (throttle->drops[i].count > 0)
            return true;
    return false;
}

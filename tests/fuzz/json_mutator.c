#include "fuzz/json_mutator.h"

#include <stdlib.h>
#include <string.h>

#include "fuzz/harness.h"
#include "loop/keys.h"

typedef struct mutator {
    const char *const *words;
    unsigned *seed;
    json_t *root;
} mutator;

static const char *any_of(const char *const *words, unsigned *seed)
{
    size_t count = 1;
    while (words[count])
        count++;
    return words[fuzz_below(seed, count)];
}

static const aom_option *any_option(unsigned *seed)
{
    size_t count = 1;
    while (aom_loop_options[count].key)
        count++;
    return &aom_loop_options[fuzz_below(seed, count)];
}

static const char *any_word(const mutator *self)
{
    const aom_option *option = any_option(self->seed);
    if (fuzz_below(self->seed, 2))
        return any_of(self->words, self->seed);
    return option->choices && fuzz_below(self->seed, 2) ? any_of(option->choices, self->seed)
                                                        : option->key;
}

static void *any_member(json_t *object, unsigned *seed)
{
    void *member = json_object_iter(object);
    for (size_t i = member ? fuzz_below(seed, json_object_size(object)) : 0; i > 0; i--)
        member = json_object_iter_next(object, member);
    return member;
}

/* NULL if it has none. */
static json_t *any_child(json_t *parent, unsigned *seed)
{
    size_t elements = json_array_size(parent);
    return elements > 0 ? json_array_get(parent, fuzz_below(seed, elements))
                        : json_object_iter_value(any_member(parent, seed));
}

static json_t *any_container(const mutator *self)
{
    json_t *found = self->root;
    for (int tries = 0; tries < 5; tries++) {
        json_t *child = any_child(found, self->seed);
        found = json_is_array(child) || json_is_object(child) ? child : found;
    }
    return found;
}

static json_t *any_value(const mutator *self)
{
    static const char *const values[] = {"null",
                                         "null",
                                         "true",
                                         "false",
                                         "[]",
                                         "{}",
                                         "\"\"",
                                         "0.5",
                                         "-0.25",
                                         "1e-320",
                                         "-0.0",
                                         "1e30",
                                         "-3e38",
                                         "3.5e38",
                                         "1e308",
                                         "-1",
                                         "[6]",
                                         "[4]",
                                         "[4,6]",
                                         "[2,2]",
                                         "2147483648",
                                         "9007199254740993",
                                         "9223372036854775807"};
    switch (fuzz_below(self->seed, 6)) {
    case 0:
        return json_integer((json_int_t)fuzz_below(self->seed, 8));
    case 1:
    case 2:
        return json_string(any_word(self));
    case 3:
        return json_deep_copy(any_container(self));
    default:
        return json_loads(fuzz_pick(self->seed, values), JSON_DECODE_ANY, NULL);
    }
}

static void mutate_array(const mutator *self, json_t *array)
{
    size_t place = fuzz_below(self->seed, json_array_size(array) + 1);
    size_t way = fuzz_below(self->seed, 4);
    if (way > 0)
        json_array_remove(array, place);
    if (way < 3)
        json_array_insert_new(array, place, any_value(self));
}

static void mutate_object(const mutator *self, json_t *object)
{
    void *member = any_member(object, self->seed);
    size_t way = member ? fuzz_below(self->seed, 6) : 0;
    if (way == 0) {
        json_object_set_new(object, any_word(self), any_value(self));
    } else if (way <= 2) {
        json_object_iter_set_new(object, member, any_value(self));
    } else {
        /* Copied under another name, renamed, or dropped. */
        char *name = strdup(json_object_iter_key(member));
        if (way <= 4)
            json_object_set_new(object, any_word(self),
                                json_deep_copy(json_object_iter_value(member)));
        if (way >= 4)
            json_object_del(object, name);
        free(name);
    }
}

size_t mutate_json(char *data, size_t size, size_t room, const char *const *words, unsigned *seed)
{
    mutator self = {words, seed, json_loadb(data, size, 0, NULL)};
    if (!self.root)
        return size > 0 ? fuzz_mutate(data, size, room) : 0;
    json_t *container = any_container(&self);
    (json_is_array(container) ? mutate_array : mutate_object)(&self, container);
    size_t length = json_dumpb(self.root, NULL, 0, JSON_COMPACT);
    if (length <= room)
        size = json_dumpb(self.root, data, room, JSON_COMPACT);
    json_decref(self.root);
    return size;
}

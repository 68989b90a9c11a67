#include "config/document.h"

#include <stdio.h>
#include <string.h>

/* libconfig puts an early end on the line after the last. */
static unsigned error_line(const aom_document *document)
{
    unsigned lines = 0, line = (unsigned)config_error_line(&document->tree);
    for (const char *at = document->transcript.text; *at; at++)
        lines += *at == '\n';
    return line < lines ? line : lines;
}

int aom_document_open(aom_document *document, const char *path, aom_error *error)
{
    config_t *tree = &document->tree;
    config_init(tree);
    const char *slash = strrchr(path, '/');
    snprintf(document->folder, sizeof document->folder, "%.*s", slash ? (int)(slash + 1 - path) : 0,
             path);
    int code = aom_transcript_read(&document->transcript, path, document->folder, error);
    if (code != 0 || config_read_string(tree, document->transcript.text))
        return code;
    const char *problem = config_error_text(tree);
    if (!problem || strcmp(problem, "syntax error") == 0)
        problem = "syntax error; write `key = value;`, with text in double quotes and numbers with "
                  "a decimal point";
    aom_origin origin = aom_transcript_origin(&document->transcript, error_line(document));
    return aom_fail(error, EINVAL, "%s: %s", origin.text, problem);
}

void aom_document_close(aom_document *document)
{
    config_destroy(&document->tree);
    aom_transcript_free(&document->transcript);
}

aom_origin aom_document_origin(const aom_document *document, const config_setting_t *setting)
{
    return aom_transcript_origin(&document->transcript, config_setting_source_line(setting));
}

static const config_setting_t *group_of(const config_setting_t *list, int index)
{
    return config_setting_is_group(list) ? list : config_setting_get_elem(list, (unsigned)index);
}

/* The setting, or else the nearest around it that is there. */
static const config_setting_t *nearest(const config_setting_t *group, const char *key, int index)
{
    char name[160];
    const char *dot = strchr(key, '.');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(key, "."), key);
    const config_setting_t *outer = config_setting_get_member(group, name);
    if (!outer || !dot)
        return outer ? outer : group;
    const config_setting_t *inner = group_of(outer, index);
    return inner ? nearest(inner, dot + 1, 0) : outer;
}

aom_origin aom_document_find(const aom_document *document, const char *key, int index)
{
    return aom_document_origin(document, nearest(config_root_setting(&document->tree), key, index));
}

static json_t *scalar_of(const config_setting_t *setting)
{
    json_t *real = NULL;
    switch (config_setting_type(setting)) {
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64:
        return json_integer(config_setting_get_int64(setting));
    case CONFIG_TYPE_FLOAT:
        real = json_real(config_setting_get_float(setting));
        return real ? real
                    : json_string(config_setting_get_float(setting) > 0 ? AOM_INFINITY_WORD
                                                                        : "-" AOM_INFINITY_WORD);
    case CONFIG_TYPE_BOOL:
        return json_boolean(config_setting_get_bool(setting));
    case CONFIG_TYPE_STRING:
        return json_string_nocheck(config_setting_get_string(setting));
    default:
        return config_setting_is_group(setting) ? json_object() : json_array();
    }
}

static json_t *value_of(const config_setting_t *setting)
{
    json_t *value = scalar_of(setting);
    for (int i = 0; json_is_array(value) && i < config_setting_length(setting); i++)
        json_array_append_new(value, scalar_of(config_setting_get_elem(setting, (unsigned)i)));
    return value;
}

static int anchor(const aom_document *document, const aom_option *option, void *values,
                  aom_error *error)
{
    void *field = (char *)values + option->offset;
    aom_array_setting *array = option->kind == AOM_OPTION_ARRAY ? field : NULL;
    char *path = array ? array->path : field;
    size_t folder = strlen(document->folder);
    if ((array ? array->form != AOM_FORM_FILE : option->kind != AOM_OPTION_PATH) || path[0] == '/')
        return 0;
    if (folder + strlen(path) >= PATH_MAX)
        return aom_fail(error, ENAMETOOLONG, "the path is too long");
    memmove(path + folder, path, strlen(path) + 1);
    memcpy(path, document->folder, folder);
    if (array)
        array->anchor = folder;
    return 0;
}

typedef struct reader {
    const aom_document *document;
    const aom_option *table;
    void *values;
    aom_origin *origins;
} reader;

/* NULL if that is no group's name. */
static const aom_option *first_of_group(const aom_option *table, const char *name)
{
    while (table->key && !aom_option_in_group(table, name))
        table++;
    return table->key ? table : NULL;
}

static int read_option(const reader *self, const char *key, const config_setting_t *setting,
                       aom_error *error)
{
    aom_origin origin = aom_document_origin(self->document, setting);
    const aom_option *option = NULL;
    json_t *value = value_of(setting);
    int code = aom_option_find(self->table, key, &option, error);
    if (code == 0)
        code = aom_option_set(option, self->values, value, error);
    json_decref(value);
    if (code == 0)
        code = anchor(self->document, option, self->values, error);
    if (code != 0)
        return aom_fail_within(error, code, "%s", origin.text);
    self->origins[option - self->table] = origin;
    return 0;
}

static int read_group(const reader *self, const char *name, const config_setting_t *group,
                      aom_error *error)
{
    int code = 0;
    for (int i = 0; code == 0 && i < config_setting_length(group); i++) {
        const config_setting_t *inner = config_setting_get_elem(group, (unsigned)i);
        char key[160];
        snprintf(key, sizeof key, "%s.%s", name, config_setting_name(inner));
        code = read_option(self, key, inner, error);
    }
    return code;
}

/* The members of a group of `list`, or if that is NULL, the keys that are in no list. */
static int require_keys(const reader *self, const aom_option *list, const config_setting_t *group,
                        aom_error *error)
{
    for (const aom_option *row = self->table; row->key; row++) {
        if (!row->required || self->origins[row - self->table].text[0] ||
            aom_option_list(self->table, row) != list)
            continue;
        return aom_fail(error, EINVAL, "%s: the key `%s` is missing",
                        aom_document_origin(self->document, nearest(group, row->key, 0)).text,
                        row->key);
    }
    return 0;
}

static int read_groups(const reader *self, const aom_option *list, const config_setting_t *setting,
                       aom_error *error)
{
    int code = read_option(self, list->key, setting, error);
    const int *count = (const int *)((char *)self->values + list->offset);
    reader each = *self;
    for (int i = 0; code == 0 && i < *count; i++) {
        const config_setting_t *group = group_of(setting, i);
        for (const aom_option *row = list + 1; aom_option_list(self->table, row) == list; row++)
            self->origins[row - self->table].text[0] = '\0';
        each.values = (char *)self->values + (size_t)i * list->stride;
        code = read_group(&each, list->key, group, error);
        if (code == 0)
            code = require_keys(self, list, group, error);
    }
    return code;
}

static int read_member(const reader *self, const config_setting_t *member, aom_error *error)
{
    const char *name = config_setting_name(member);
    const aom_option *first = first_of_group(self->table, name);
    const aom_option *list = first ? aom_option_list(self->table, first) : NULL;
    if (list)
        return read_groups(self, list, member, error);
    aom_origin origin = aom_document_origin(self->document, member);
    bool empty = config_setting_length(member) == 0;
    if (first && !config_setting_is_group(member))
        return aom_fail(error, EINVAL, "%s: `%s` must be a group: %s = { ... };", origin.text, name,
                        name);
    if (!config_setting_is_group(member) || (empty && !first))
        return read_option(self, name, member, error);
    if (empty && first->leads)
        return aom_fail(error, EINVAL, "%s: `%s` is empty; it needs `%s`", origin.text, name,
                        first->key);
    return read_group(self, name, member, error);
}

int aom_document_read(const aom_document *document, const config_setting_t *group,
                      const char *except, const aom_option *table, void *values,
                      aom_origin *origins, aom_error *error)
{
    reader self = {document, table, values, origins};
    for (int i = 0; i < config_setting_length(group); i++) {
        const config_setting_t *member = config_setting_get_elem(group, (unsigned)i);
        if (except && strcmp(config_setting_name(member), except) == 0)
            continue;
        int code = read_member(&self, member, error);
        if (code != 0)
            return code;
    }
    return require_keys(&self, NULL, group, error);
}

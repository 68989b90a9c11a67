#include "daemon/syntax.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES ((size_t)1 << 20)

/* Read here, because libconfig's scanner exits the process when a read fails. */
static int read_text(const char *path, char *text, aom_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return aom_fail_system(error, errno, "%s: cannot open the configuration", path);
    size_t length = fread(text, 1, MOST_BYTES, file);
    int code = ferror(file) ? errno : 0;
    fclose(file);
    if (code != 0)
        return aom_fail_system(error, code, "%s: cannot read the configuration", path);
    if (memchr(text, '\0', length))
        return aom_fail(error, EINVAL, "%s: not a text file; a configuration is UTF-8", path);
    if (length == MOST_BYTES)
        return aom_fail(error, EFBIG, "%s: a configuration must be under 1 MiB", path);
    /* libconfig takes a comment for a syntax error if no line feed follows it. */
    memcpy(text + length, "\n", 2);
    return 0;
}

static int parse(aom_document *document, const char *text, aom_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    config_t *tree = &document->tree;
    if (document->folder[0])
        config_set_include_dir(tree, document->folder);
    if (config_read_string(tree, text))
        return 0;
    const char *file = config_error_file(tree), *problem = config_error_text(tree);
    return aom_fail(error, EINVAL, "%s:%d: %s", file ? file : document->path,
                    config_error_line(tree), problem ? problem : "syntax error");
}

int aom_document_open(aom_document *document, const char *path, aom_error *error)
{
    *document = (aom_document){.path = path};
    config_init(&document->tree);
    const char *slash = strrchr(path, '/');
    snprintf(document->folder, sizeof document->folder, "%.*s", slash ? (int)(slash + 1 - path) : 0,
             path);
    char *text = malloc(MOST_BYTES + 2);
    int code = text ? read_text(path, text, error) : aom_fail_memory(error);
    if (code == 0)
        code = parse(document, text, error);
    free(text);
    return code;
}

void aom_document_close(aom_document *document)
{
    config_destroy(&document->tree);
}

aom_origin aom_document_origin(const aom_document *document, const config_setting_t *setting)
{
    aom_origin origin;
    const char *file = config_setting_source_file(setting);
    if (!file)
        file = document->path;
    /* Of a path that is too long, the end says more. */
    size_t length = strlen(file), most = sizeof origin.text - 16;
    unsigned line = config_setting_source_line(setting);
    snprintf(origin.text, sizeof origin.text, "%s%.*s:%u", length > most ? "..." : "", (int)most,
             file + (length > most ? length - most : 0), line > 0 ? line : 1);
    return origin;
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
        return real ? real : json_string("infinity");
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
    if (first_of_group(self->table, key))
        return aom_fail(error, EINVAL, "%s: `%s` must be a group: %s = { ... };", origin.text, key,
                        key);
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

static int read_member(const reader *self, const config_setting_t *member, aom_error *error)
{
    const char *name = config_setting_name(member);
    const aom_option *first = first_of_group(self->table, name);
    bool empty = config_setting_length(member) == 0;
    if (!config_setting_is_group(member) || (empty && !first))
        return read_option(self, name, member, error);
    if (empty && first->leads)
        return aom_fail(error, EINVAL, "%s: `%s` is empty; it needs `%s`",
                        aom_document_origin(self->document, member).text, name, first->key);
    int code = 0;
    for (int i = 0; code == 0 && i < config_setting_length(member); i++) {
        const config_setting_t *inner = config_setting_get_elem(member, (unsigned)i);
        char key[160];
        snprintf(key, sizeof key, "%s.%s", name, config_setting_name(inner));
        code = read_option(self, key, inner, error);
    }
    return code;
}

int aom_document_read(const aom_document *document, const config_setting_t *group,
                      const char *except, const aom_option *table, void *values,
                      aom_origin *origins, aom_error *error)
{
    reader self = {document, table, values, origins};
    aom_options_default(table, values);
    for (int i = 0; i < config_setting_length(group); i++) {
        const config_setting_t *member = config_setting_get_elem(group, (unsigned)i);
        if (except && strcmp(config_setting_name(member), except) == 0)
            continue;
        int code = read_member(&self, member, error);
        if (code != 0)
            return code;
    }
    for (size_t i = 0; table[i].key; i++)
        if (table[i].required && !origins[i].text[0])
            return aom_fail(error, EINVAL, "%s: the key `%s` is missing",
                            aom_document_origin(document, group).text, table[i].key);
    return 0;
}

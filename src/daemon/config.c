#include "daemon/config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <aomatmul/control.h>
#include <aomatmul/stream.h>

#include "base/spelling.h"
#include "config/document.h"
#include "control/wire.h"
#include "loop/keys.h"

enum {
    SOCKET,
    SHM_DIR,
    STATE_DIR,
    LOCK_MEMORY,
    OPTIONS
};

/* clang-format off */
const aom_option aom_daemon_options[OPTIONS + 1] = {
    [SOCKET] = {"socket", AOM_OPTION_PATH, offsetof(aom_config, socket),
     .help = "The control socket. Default: `" AOM_DEFAULT_SOCKET "`."},
    [SHM_DIR] = {"shm_dir", AOM_OPTION_PATH, offsetof(aom_config, shm_dir),
     .help = "The streams' folder. Default: `$MILK_SHM_DIR`, `/milk/shm` or `/tmp`."},
    [STATE_DIR] = {"state_dir", AOM_OPTION_PATH, offsetof(aom_config, state_dir),
     .help = "Where live changes are kept. Default: nowhere, so they end with the daemon."},
    [LOCK_MEMORY] = {"lock_memory", AOM_OPTION_FLAG, offsetof(aom_config, lock_memory),
     .fallback = true, .help = "Keep the daemon's memory from being paged out."},
    [OPTIONS] = {.help = AOM_KEYS_COMMAND},
};
/* clang-format on */

static bool is_known(const aom_option *table, const char *name)
{
    while (table->key && strcmp(table->key, name) != 0 && !aom_option_in_group(table, name))
        table++;
    return table->key != NULL;
}

/* What a table cannot tell of a key that it lacks: that it is the other's, or a misspelt `loops`.
 */
static int check_places(const aom_document *document, const config_setting_t *group,
                        aom_error *error)
{
    bool outside = config_setting_is_root(group);
    for (int i = 0; i < config_setting_length(group); i++) {
        const config_setting_t *member = config_setting_get_elem(group, (unsigned)i);
        const char *name = config_setting_name(member);
        aom_origin origin = aom_document_origin(document, member);
        if (is_known(outside ? aom_daemon_options : aom_loop_options, name))
            continue;
        if (is_known(outside ? aom_loop_options : aom_daemon_options, name))
            return aom_fail(error, EINVAL, "%s: the key `%s` belongs %s", origin.text, name,
                            outside ? "in a loop: loops = ({ ... });" : "outside `loops`");
        aom_speller speller = {.typed = name};
        aom_speller_offer(&speller, "loops");
        if (outside && speller.nearest && strcmp(name, "loops") != 0)
            return aom_fail(error, EINVAL, "%s: unknown key `%s`; did you mean `loops`?",
                            origin.text, name);
    }
    return 0;
}

static int read_general(const aom_document *document, aom_config *config, aom_error *error)
{
    aom_origin origins[OPTIONS] = {0};
    const config_setting_t *root = config_root_setting(&document->tree);
    aom_options_default(aom_daemon_options, config);
    int code = check_places(document, root, error);
    if (code == 0)
        code =
            aom_document_read(document, root, "loops", aom_daemon_options, config, origins, error);
    if (code != 0)
        return code;
    if (!config->socket[0])
        snprintf(config->socket, sizeof config->socket, "%s", AOM_DEFAULT_SOCKET);
    /* Unlike milk, never another folder for a variable that names none: it may have the mirror. */
    const char *variable = getenv("MILK_SHM_DIR");
    if (!config->shm_dir[0])
        snprintf(config->shm_dir, sizeof config->shm_dir, "%s",
                 variable && *variable ? variable : aom_stream_directory());
    config->state_origin = origins[STATE_DIR];
    config->socket_origin =
        origins[SOCKET].text[0] ? origins[SOCKET] : aom_document_origin(document, root);

    struct sockaddr_un address;
    code = aom_wire_address(config->socket, &address, error);
    if (code != 0)
        return aom_fail_within(error, code, "%s", config->socket_origin.text);
    struct stat folder;
    code = stat(config->shm_dir, &folder) != 0 ? errno : S_ISDIR(folder.st_mode) ? 0 : ENOTDIR;
    if (code != 0)
        return aom_fail_system(error, code, "%s%s: %s", origins[SHM_DIR].text,
                               origins[SHM_DIR].text[0] ? ": shm_dir" : "MILK_SHM_DIR",
                               config->shm_dir);
    return 0;
}

static int check_against(const aom_loop_settings *loop, const aom_loop_settings *earlier,
                         aom_error *error)
{
    if (strcmp(loop->name, earlier->name) == 0) {
        aom_error_set(error, EINVAL, "the loop at %s has that name too", earlier->origin.text);
        return aom_blame(loop, "name", error);
    }
    bool same_output = strcmp(loop->output, earlier->output) == 0;
    if (same_output || aom_is_sync_of(earlier->output, loop->name)) {
        aom_error_set(error, EINVAL, "loop \"%s\" already drives \"%s\"", earlier->name,
                      earlier->output);
        return aom_blame(loop, same_output ? "output" : "name", error);
    }
    if (aom_is_sync_of(loop->output, earlier->name)) {
        aom_error_set(error, EINVAL, "stream \"%s\" belongs to loop \"%s\"", loop->output,
                      earlier->name);
        return aom_blame(loop, "output", error);
    }
    return 0;
}

static int read_loop(const aom_document *document, const config_setting_t *group,
                     aom_config *config, aom_error *error)
{
    aom_loop_settings *loop = &config->loop[config->loops];
    loop->origin = aom_document_origin(document, group);
    if (!config_setting_is_group(group))
        return aom_fail(error, EINVAL, "%s: a loop is a group: { name = \"ho\"; ... }",
                        loop->origin.text);
    aom_options_default(aom_loop_options, loop);
    int code = check_places(document, group, error);
    if (code == 0)
        code =
            aom_document_read(document, group, NULL, aom_loop_options, loop, loop->origins, error);
    if (code == 0)
        code = aom_settings_check(loop, error);
    for (size_t i = 0; code == 0 && i < config->loops; i++)
        code = check_against(loop, &config->loop[i], error);
    config->loops++;
    return code;
}

static int read_loops(const aom_document *document, aom_config *config, aom_error *error)
{
    const config_setting_t *root = config_root_setting(&document->tree);
    const config_setting_t *list = config_setting_get_member(root, "loops");
    int count = list && config_setting_is_list(list) ? config_setting_length(list) : 0;
    if (count == 0 || count > AOM_MAX_LOOPS)
        return aom_fail(error, EINVAL,
                        "%s: `loops` must list 1 to %d loops: loops = ({ name = \"ho\"; ... });",
                        aom_document_origin(document, list ? list : root).text, AOM_MAX_LOOPS);
    config->loop = calloc((size_t)count, sizeof *config->loop);
    int code = config->loop ? 0 : aom_fail_memory(error);
    for (int i = 0; code == 0 && i < count; i++)
        code = read_loop(document, config_setting_get_elem(list, (unsigned)i), config, error);
    return code;
}

int aom_config_read(const char *path, aom_config *config, aom_error *error)
{
    *config = (aom_config){0};
    aom_document document;
    int code = aom_document_open(&document, path, error);
    if (code == 0)
        code = read_general(&document, config, error);
    if (code == 0)
        code = read_loops(&document, config, error);
    aom_document_close(&document);
    if (code != 0)
        aom_config_free(config);
    return code;
}

void aom_config_free(aom_config *config)
{
    free(config->loop);
    *config = (aom_config){0};
}

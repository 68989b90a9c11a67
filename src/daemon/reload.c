/* Reading the configuration again. */
#include <inttypes.h>
#include <string.h>

#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/daemon.h"

#define NEEDS_RESTART "; that needs a restart"

static const aom_loop_settings *find_loop(const aom_config *config, const char *name)
{
    for (size_t i = 0; i < config->loops; i++)
        if (strcmp(config->loop[i].name, name) == 0)
            return &config->loop[i];
    return NULL;
}

static int check_general(const aom_daemon *daemon, const aom_config *fresh, aom_error *error)
{
    const char *path = daemon->config_path;
    for (const aom_option *option = aom_daemon_options; option->key; option++)
        if (!aom_option_equal(option, &daemon->config, fresh))
            return aom_fail(error, EINVAL, "%s: `%s` has changed" NEEDS_RESTART, path, option->key);
    for (size_t i = 0; i < daemon->members; i++)
        if (!find_loop(fresh, daemon->member[i].name))
            return aom_fail(error, EINVAL, "%s: loop \"%s\" is gone" NEEDS_RESTART, path,
                            daemon->member[i].name);
    if (fresh->loops != daemon->members)
        return aom_fail(error, EINVAL, "%s: a loop has been added" NEEDS_RESTART, path);
    return 0;
}

static int edit(aom_amendment *amendment, const aom_loop_settings *fresh, aom_error *error)
{
    aom_recipe *recipe = amendment->change.recipe;
    amendment->configured = fresh;
    recipe->settings.origin = fresh->origin;
    memcpy(recipe->settings.origins, fresh->origins, sizeof fresh->origins);
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        bool edited = !aom_option_equal(option, amendment->member->configured, fresh);
        if (edited && !option->live) {
            aom_error_set(error, EINVAL, "`%s` has changed" NEEDS_RESTART, option->key);
            return aom_blame(fresh, option->key, error);
        }
    }
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        if (!option->live)
            continue;
        if (!(recipe->overridden & aom_option_bit(option)) ||
            !aom_option_equal(option, amendment->member->configured, fresh))
            aom_recipe_revert(recipe, option, fresh);
        else
            aom_log(AOM_LOG_INFO,
                    "loop \"%s\": %s stays as it was loaded or set; `reset` returns to "
                    "the configuration",
                    fresh->name, option->key);
    }
    return 0;
}

static int amend_all(aom_daemon *daemon, aom_amendment *amendments, const aom_config *fresh,
                     const aom_author *author, aom_error *error)
{
    size_t count = daemon->members, begun = 0;
    int code = 0;
    for (; code == 0 && begun < count; begun++) {
        code = aom_amendment_begin(&amendments[begun], &daemon->member[begun], error);
        if (code == 0)
            code = edit(&amendments[begun], find_loop(fresh, daemon->member[begun].name), error);
    }
    for (size_t i = 0; code == 0 && i < count; i++)
        code = aom_change_prepare(&amendments[i].change, error);
    for (size_t i = 0; code == 0 && i < count; i++)
        code = aom_amendment_store(&amendments[i], error);
    for (size_t i = 0; code == 0 && i < count; i++)
        code = aom_amendment_commit(&amendments[i], author, error);
    while (begun > 0)
        aom_amendment_end(&amendments[--begun]);
    return code;
}

int aom_daemon_reload(aom_daemon *daemon, const aom_author *author, aom_error *error)
{
    aom_config fresh;
    aom_amendment amendments[AOM_MAX_LOOPS];
    pthread_mutex_lock(&daemon->reloading);
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, aom_now() / AOM_US);
    int code = aom_config_read(daemon->config_path, &fresh, error);
    if (code == 0)
        code = check_general(daemon, &fresh, error);
    if (code == 0)
        code = amend_all(daemon, amendments, &fresh, author, error);
    aom_config_free(&fresh);

    pthread_mutex_lock(&daemon->lock);
    daemon->reload_error = code != 0 ? *error : (aom_error){0};
    pthread_mutex_unlock(&daemon->lock);
    if (code != 0)
        aom_log(AOM_LOG_ERROR, "the reload is refused: %s", error->message);
    else
        aom_log(AOM_LOG_INFO, "reloaded %s", daemon->config_path);
    /* A line break would begin another of systemd's variables. */
    const char *cause = code != 0 ? error->message : "";
    sd_notifyf(0, "READY=1\nSTATUS=%s%.*s", code != 0 ? "The last reload was refused: " : "",
               (int)strcspn(cause, "\n"), cause);
    pthread_mutex_unlock(&daemon->reloading);
    return code;
}

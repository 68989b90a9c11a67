/* Bringing a loop back as it was. */
#include "daemon/member.h"

#include <stdio.h>
#include <unistd.h>

#include "base/log.h"

/* Beside the socket, to hold without state_dir; in state_dir, to outlast a boot. */
static size_t list_markers(const aom_member *member, aom_path_text markers[2])
{
    markers[0] = aom_path_format("%s.%s.open", member->socket, member->name);
    markers[1] = aom_store_path(&member->store, "open");
    return member->store.folder.text[0] ? 2 : 1;
}

static void note_open(void *context, const char *reason)
{
    const aom_member *member = context;
    aom_path_text markers[2];
    char line[256];
    snprintf(line, sizeof line, "%s\n", reason ? reason : "");
    for (size_t i = 0, count = list_markers(member, markers); i < count; i++) {
        aom_error error;
        if ((reason ? aom_file_replace(markers[i].text, line, &error)
                    : aom_file_remove(markers[i].text, &error)) != 0)
            aom_log(AOM_LOG_WARNING, "loop \"%s\": a restart may not find it %s: %s", member->name,
                    reason ? "open" : "closed", error.message);
    }
}

static bool was_open(const aom_member *member)
{
    aom_path_text markers[2];
    size_t count = list_markers(member, markers);
    return access(markers[0].text, F_OK) == 0 || (count > 1 && access(markers[1].text, F_OK) == 0);
}

static int recover(aom_member *member, bool reset_state, aom_loop_start_state *state,
                   aom_error *error)
{
    aom_store *store = &member->store;
    int code = store->folder.text[0] ? aom_store_claim(store, error) : 0;
    state->cause = was_open(member) ? AOM_CAUSE_RESTART : AOM_CLOSED;
    if (code == 0 && reset_state && aom_store_is_used(store))
        code = aom_store_set_aside(store, "reset", error);
    if (code == 0)
        code =
            aom_store_restore(store, member->configured, &state->recipe, &state->previous, error);
    if (code != EBADMSG)
        return code;
    aom_log(AOM_LOG_ERROR, "loop \"%s\": its stored state is damaged: %s", member->name,
            error->message);
    state->cause = AOM_CAUSE_DAMAGED_STATE;
    code = aom_store_set_aside(store, "damaged", error);
    /* Now, since this start may yet fail, and the next will find nothing wrong. */
    note_open(member, aom_cause_text(state->cause));
    return code != 0 ? code
                     : aom_store_restore(store, member->configured, &state->recipe,
                                         &state->previous, error);
}

static int mention_store(const aom_store *store, int code, aom_error *error)
{
    return aom_fail(error, code,
                    "%s (with the values stored in %s, which --reset-state sets aside)",
                    error->message, store->folder.text);
}

int aom_member_create(aom_member *member, aom_site *site, aom_config *config, size_t index,
                      const aom_placement *placement, bool reset_state, aom_error *error)
{
    aom_loop_settings *configured = &config->loop[index];
    *member = (aom_member){.socket = config->socket,
                           .configured = configured,
                           .store = aom_store_at(config->state_dir, configured->name)};
    snprintf(member->name, sizeof member->name, "%s", configured->name);
    aom_loop_start_state state = {.note_open = note_open, .context = member};
    int code = recover(member, reset_state, &state, error);
    if (code != 0) {
        aom_store_release(&member->store);
        return aom_fail_within(error, code, "%s: state_dir", config->state_origin.text);
    }
    bool overridden = state.recipe->overridden != 0;
    member->edits = state.previous ? aom_recipe_differences(state.previous, state.recipe) : NULL;
    code = aom_loop_create(site, &state, placement, &member->loop, error);
    if (code == 0)
        return 0;
    aom_store_release(&member->store);
    json_decref(member->edits);
    return overridden ? mention_store(&member->store, code, error) : code;
}

void aom_member_destroy(aom_member *member)
{
    aom_loop_destroy(member->loop);
    json_decref(member->edits);
    aom_store_release(&member->store);
}

int aom_member_check(aom_site *site, const aom_config *config, size_t index, bool reset_state,
                     aom_error *error)
{
    const aom_loop_settings *configured = &config->loop[index];
    aom_store store = aom_store_at(reset_state ? "" : config->state_dir, configured->name);
    aom_recipe *recipe = NULL, *unedited = NULL;
    int code = aom_store_restore(&store, configured, &recipe, &unedited, error);
    if (code == EBADMSG)
        aom_error_prepend(error, code, "it is damaged, so a start would set it aside");
    if (code != 0)
        return aom_fail_within(error, code, "%s: state_dir", config->state_origin.text);
    code = aom_loop_check(site, recipe, error);
    if (code != 0 && recipe->overridden != 0)
        code = mention_store(&store, code, error);
    aom_recipe_destroy(recipe);
    aom_recipe_destroy(unedited);
    return code;
}

/* Bringing a loop back as it was. */
#include "daemon/member.h"

#include <stdio.h>

#include "base/log.h"

static void note_open(void *marker, const char *reason)
{
    aom_marker_note(marker, reason);
}

/* A full disk must not keep the loop from running, or the mirror from being zeroed. */
static int claim(aom_member *member, aom_error *error)
{
    int code = member->store.folder.text[0] ? aom_store_claim(&member->store, error) : 0;
    if (code != ENOSPC && code != EDQUOT)
        return code;
    aom_error_prepend(error, code, "changes are refused until there is room");
    aom_trouble_raise(&member->trouble, error);
    return 0;
}

/* The loop is marked open throughout, since the start after a kill would find nothing wrong. */
static int set_aside(aom_member *member, const char *label, aom_cause cause, aom_path_text *aside,
                     aom_error *error)
{
    if (cause != AOM_CLOSED)
        aom_marker_shelter(&member->marker, aom_cause_text(cause));
    int code = aom_store_set_aside(&member->store, label, aside, error);
    if (code == 0)
        code = claim(member, error);
    if (cause != AOM_CLOSED)
        aom_marker_note(&member->marker, aom_cause_text(cause));
    return code;
}

static int restore(aom_member *member, aom_loop_start_state *state, aom_error *error)
{
    return aom_store_restore(&member->store, member->configured, &state->recipe, &state->previous,
                             error);
}

static int start_afresh(aom_member *member, aom_loop_start_state *state, aom_error *error)
{
    aom_path_text aside;
    aom_error damage = *error;
    aom_log(AOM_LOG_ERROR, "loop \"%s\": its stored state is damaged: %s", member->name,
            damage.message);
    state->cause = AOM_CAUSE_DAMAGED_STATE;
    int code = set_aside(member, "damaged", state->cause, &aside, error);
    if (code != 0)
        return code;
    aom_error_prepend(&damage, EBADMSG, "the stored state is now in %s, since it was damaged",
                      aside.text);
    aom_trouble_raise(&member->trouble, &damage);
    return restore(member, state, error);
}

static int recover(aom_member *member, bool reset_state, aom_loop_start_state *state,
                   aom_error *error)
{
    aom_path_text aside;
    int code = claim(member, error);
    state->cause =
        aom_marker_is_set(&member->marker, &state->earlier) ? AOM_CAUSE_RESTART : AOM_CLOSED;
    if (code == 0 && reset_state && aom_store_is_used(&member->store) &&
        (code = set_aside(member, "reset", state->cause, &aside, error)) == 0)
        aom_log(AOM_LOG_WARNING, "the stored state is now in %s", aside.text);
    if (code == 0)
        code = restore(member, state, error);
    if (code == EBADMSG)
        code = start_afresh(member, state, error);
    /* Before anything is written: what a kill left half done may have filled the disk. */
    if (code == 0)
        aom_store_tidy(&member->store, state->previous ? state->previous : state->recipe);
    return code;
}

static json_t *list_edits(const aom_store *store, const aom_loop_start_state *state)
{
    json_t *unlogged = aom_store_unlogged(store, state->recipe);
    if (!state->previous)
        return unlogged;
    json_t *edits = aom_recipe_differences(state->previous, state->recipe);
    json_object_update(edits, unlogged);
    json_decref(unlogged);
    return edits;
}

static int blame_state_dir(const aom_config *config, int code, aom_error *error)
{
    if (code == EACCES)
        aom_error_set(error, code, "%s; give all of %s to the daemon's user, with `chown -R`",
                      error->message, config->state_dir);
    return aom_fail_within(error, code, "%s: state_dir", config->state_origin.text);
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
    *member = (aom_member){.trouble = AOM_TROUBLE_OF(member->name),
                           .configured = configured,
                           .store = aom_store_at(config->state_dir, configured->name)};
    snprintf(member->name, sizeof member->name, "%s", configured->name);
    member->store.trouble = &member->trouble;
    aom_marker_init(&member->marker, config->socket, config->state_dir, member->name);
    aom_loop_start_state state = {.note_open = note_open, .context = &member->marker};
    int code = recover(member, reset_state, &state, error);
    if (code != 0) {
        aom_store_release(&member->store);
        return blame_state_dir(config, code, error);
    }
    bool overridden = state.recipe->overridden != 0;
    member->edits = list_edits(&member->store, &state);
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

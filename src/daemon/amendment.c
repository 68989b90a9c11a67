/* A change, on the disk before it takes effect, and in the log after. */
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/member.h"

int aom_amendment_begin(aom_amendment *amendment, aom_member *member, aom_error *error)
{
    *amendment = (aom_amendment){.member = member, .configured = member->configured};
    return aom_change_begin(member->loop, &amendment->change, error);
}

int aom_amendment_store(aom_amendment *amendment, aom_error *error)
{
    aom_member *member = amendment->member;
    aom_change_forewarn(&amendment->change);
    amendment->stored = true;
    int code =
        aom_store_save(&member->store, amendment->change.recipe, amendment->configured, error);
    return code != 0 ? aom_fail_within(error, code,
                                       "loop \"%s\": the change is refused, since it "
                                       "cannot be stored",
                                       member->name)
                     : 0;
}

static json_t *user_name(uid_t uid)
{
    char buffer[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(uid, &entry, buffer, sizeof buffer, &found);
    return found ? aom_json_text(found->pw_name) : json_sprintf("%u", uid);
}

static json_t *time_text(void)
{
    struct timespec now = aom_timespec(aom_clock_read(CLOCK_REALTIME));
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &(struct tm){0}));
    return json_sprintf("%s.%03ldZ", text, now.tv_nsec / 1000000);
}

/* Takes over `changed` and `checksum`. */
static void journal(const aom_member *member, const aom_author *author, json_t *changed,
                    json_t *checksum)
{
    json_t *entry =
        json_pack("{s:o, s:I, s:o, s:i, s:s, s:o, s:o}", "time", time_text(), "uid",
                  (json_int_t)author->uid, "user", user_name(author->uid), "pid", (int)author->pid,
                  "command", author->command, "changed", changed, "checksum", checksum);
    char *text = json_dumps(entry, JSON_REAL_PRECISION(15)), *line = NULL;
    json_decref(entry);
    if (text)
        aom_text_defuse(text);
    aom_log(AOM_LOG_INFO, "loop \"%s\": changed: %s", member->name, text ? text : "");
    aom_error error;
    if (text && member->store.folder.text[0] && asprintf(&line, "%s\n", text) >= 0) {
        if (aom_file_append(aom_store_path(&member->store, "changes.log").text, line, &error) != 0)
            aom_log(AOM_LOG_WARNING, "loop \"%s\": %s", member->name, error.message);
        free(line);
    }
    free(text);
}

int aom_amendment_commit(aom_amendment *amendment, const aom_author *author, aom_error *error)
{
    aom_member *member = amendment->member;
    aom_change *change = &amendment->change;
    json_t *changed = aom_recipe_differences(change->current, change->recipe);
    json_t *checksum = aom_recipe_checksum(change->recipe);
    int code = aom_change_commit(change, error);
    if (code == 0) {
        amendment->stored = false;
        if (amendment->configured != member->configured)
            *member->configured = *amendment->configured;
        if (json_object_size(changed) > 0)
            journal(member, author, json_incref(changed), json_incref(checksum));
        aom_store_tidy(&member->store, change->current);
    }
    json_decref(changed);
    json_decref(checksum);
    return code;
}

int aom_amendment_apply(aom_amendment *amendment, const aom_author *author, aom_error *error)
{
    int code = aom_change_prepare(&amendment->change, error);
    if (code == 0)
        code = aom_amendment_store(amendment, error);
    return code != 0 ? code : aom_amendment_commit(amendment, author, error);
}

void aom_amendment_end(aom_amendment *amendment)
{
    aom_member *member = amendment->member;
    const aom_recipe *current = amendment->change.current;
    aom_error error;
    if (amendment->stored) {
        /* If this fails too, the first failure has nearly always left the old state in place. */
        if (aom_store_save(&member->store, current, member->configured, &error) == 0)
            aom_store_tidy(&member->store, current);
        else
            aom_log(AOM_LOG_WARNING, "loop \"%s\": %s", member->name, error.message);
    }
    aom_change_end(&amendment->change);
}

void aom_member_settle(aom_member *member)
{
    aom_change change;
    aom_error error;
    int code = aom_change_begin(member->loop, &change, &error);
    if (code == 0 && member->edits)
        code = aom_store_save(&member->store, change.current, member->configured, &error);
    if (code == 0 && json_object_size(member->edits) > 0)
        journal(member, &(aom_author){"start", getuid(), getpid()}, json_incref(member->edits),
                aom_recipe_checksum(change.current));
    if (code == 0)
        aom_store_tidy(&member->store, change.current);
    else
        aom_log(AOM_LOG_WARNING, "loop \"%s\": %s", member->name, error.message);
    aom_change_end(&change);
}

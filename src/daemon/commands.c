#include "daemon/commands.h"

#include <string.h>
#include <unistd.h>

#include <aomatmul/version.h>

#include "base/log.h"
#include "base/names.h"
#include "daemon/call.h"

static int status(aom_call *call, aom_error *error)
{
    aom_daemon *daemon = call->daemon;
    json_t *loops = json_array();
    for (size_t i = 0; i < daemon->members; i++)
        if (!call->member || call->member == &daemon->member[i])
            json_array_append_new(loops, aom_loop_status(daemon->member[i].loop));
    pthread_mutex_lock(&daemon->lock);
    const char *refusal = daemon->reload_error.message;
    call->reply->body = json_pack("{s:s, s:i, s:o, s:o*, s:I, s:I, s:o}", "version", AOM_VERSION,
                                  "pid", (int)getpid(), "shm_dir", aom_json_text(daemon->shm_dir),
                                  "reload_error", *refusal ? aom_json_text(refusal) : NULL,
                                  "clients", (json_int_t)call->request->clients, "clients_evicted",
                                  (json_int_t)call->request->evicted, "loops", loops);
    pthread_mutex_unlock(&daemon->lock);
    return call->reply->body ? 0 : aom_fail_memory(error);
}

static int reload(aom_call *call, aom_error *error)
{
    int code = aom_daemon_reload(call->daemon, &call->author, error);
    return code != 0 ? code : status(call, error);
}

static void log_request(const aom_call *call)
{
    aom_log(AOM_LOG_INFO, "loop \"%s\": user %u asks for %s", call->member->name, call->author.uid,
            call->author.command);
}

static int open_loop(aom_call *call, aom_error *error)
{
    log_request(call);
    return aom_loop_open(call->member->loop, error);
}

static int close_loop(aom_call *call, aom_error *error)
{
    uint64_t frames = 0;
    int code = aom_field_count(call->body, "frames", 1, UINT64_C(1) << 53, &frames, error);
    if (code != 0)
        return code;
    log_request(call);
    return aom_loop_close(call->member->loop, frames, error);
}

static int zero(aom_call *call, aom_error *error)
{
    log_request(call);
    return aom_loop_zero(call->member->loop, error);
}

static const struct command {
    const char *name;
    aom_command *run;
    bool needs_loop;
    const char *fields; /* besides `command` and `loop`, each between spaces */
} commands[] = {
    {"status", status, false, ""},
    {"reload", reload, false, ""},
    {"load", aom_command_change, true, " arrays values "},
    {"set", aom_command_change, true, " arrays values "},
    {"rollback", aom_command_rollback, true, ""},
    {"reset", aom_command_reset, true, " keys "},
    {"open-loop", open_loop, true, ""},
    {"close-loop", close_loop, true, " frames "},
    {"zero", zero, true, ""},
    {"take-reference", aom_command_take_reference, true, " frames timeout "},
    {"measure-response", aom_command_measure_response, true,
     " amplitude method frames settle timeout arrays "},
    {"measure-delay", aom_command_measure_delay, true, " amplitude frames repeats timeout "},
    {"record", aom_command_record, true, " frames timeout "},
};

#define COMMANDS (sizeof commands / sizeof *commands)

static int choose(const json_t *body, const char *field, const char *const *names, int *index,
                  aom_error *error)
{
    const char *word = json_string_value(json_object_get(body, field));
    int code = aom_name_find(names, word ? word : "", index, error);
    return code != 0 ? aom_fail_within(error, code, "%s", field) : 0;
}

/* JSON cannot carry a name that is not UTF-8, so that one goes by what the status shows. */
static aom_member *find_as_shown(aom_daemon *daemon, const json_t *name)
{
    aom_member *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < daemon->members; i++) {
        json_t *shown = aom_json_text(daemon->member[i].name);
        if (json_equal(shown, name) && matches++ == 0)
            found = &daemon->member[i];
        json_decref(shown);
    }
    return matches == 1 ? found : NULL;
}

static int find_member(aom_call *call, aom_error *error)
{
    const char *names[AOM_MAX_LOOPS + 1] = {0};
    for (size_t i = 0; i < call->daemon->members; i++)
        names[i] = call->daemon->member[i].name;
    int index = 0;
    call->member = choose(call->body, "loop", names, &index, error) == 0
                       ? &call->daemon->member[index]
                       : find_as_shown(call->daemon, json_object_get(call->body, "loop"));
    return call->member ? 0 : (error->code = ENOENT);
}

/* A misspelt `frames` must not close a loop for good. */
static int check_fields(const struct command *command, json_t *body, aom_error *error)
{
    const char *field;
    const json_t *value;
    json_object_foreach(body, field, value) {
        aom_path_text spaced = aom_path_format(" %.100s ", field);
        if (strchr(field, ' ') ||
            (!strstr(" command loop ", spaced.text) && !strstr(command->fields, spaced.text)))
            return aom_fail(error, EINVAL, "`%s` takes no field `%s`", command->name, field);
    }
    return 0;
}

int aom_daemon_answer(void *context, const aom_request *request, aom_message *reply,
                      aom_error *error)
{
    const char *names[COMMANDS + 1] = {0};
    for (size_t i = 0; i < COMMANDS; i++)
        names[i] = commands[i].name;
    json_t *body = request->message.body;
    int index = 0, code = choose(body, "command", names, &index, error);
    const struct command *command = &commands[index];
    aom_call call = {.daemon = context,
                     .request = request,
                     .body = body,
                     .author = {command->name, request->sender.uid, request->sender.pid},
                     .reply = reply};
    if (code == 0)
        code = check_fields(command, body, error);
    if (code == 0 && (command->needs_loop || json_object_get(body, "loop")))
        code = find_member(&call, error);
    if (code == 0)
        code = command->run(&call, error);
    if (code == 0 && !reply->body && call.member)
        reply->body = aom_loop_status(call.member->loop);
    return code;
}

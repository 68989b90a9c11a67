#include "ctl/commands.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "ctl/options.h"
#include "ctl/stream/commands.h"

typedef struct command {
    const char *name;
    const char *synopsis; /* also decides which options it takes */
    int least, most;      /* words */
    ctl_command *run, *check;
    const char *help;
} command;

/* clang-format off */
static const command commands[] = {
    {"status", "[LOOP] [--prometheus]", 0, 1, ctl_status, ctl_check_status,
     "state, counts and latency"},
    {"top", "[LOOP]", 0, 1, ctl_top, NULL,
     "the same, live, with a histogram and a picture of the mirror"},
    {"record", "LOOP FILE --frames N [--timeout S]", 2, 2, ctl_record, NULL,
     "save frames, modes and commands as a FITS table"},
    {"open-loop", "LOOP", 1, 1, ctl_switch, NULL,
     "hold the mirror, and go on measuring"},
    {"close-loop", "LOOP [--frames N]", 1, 1, ctl_switch, NULL,
     "drive the mirror, for N frames if given"},
    {"zero", "LOOP", 1, 1, ctl_switch, NULL,
     "open the loop, and ramp the mirror to the offset"},
    {"load-matrix", "LOOP FILE [--orientation WAY]", 2, 2, ctl_load_one, NULL,
     "replace the matrix between two frames"},
    {"load-reference", "LOOP FILE", 2, 2, ctl_load_one, NULL,
     "replace the reference likewise"},
    {"load", "LOOP KEY FILE [KEY FILE...] [--orientation WAY]", 3, INT_MAX, ctl_change,
     ctl_check_change, "replace several arrays as one change"},
    {"set", "LOOP KEY VALUE [KEY VALUE...] [--orientation WAY]", 3, INT_MAX, ctl_change,
     ctl_check_change, "the same; filter.gain adds a filter, and with it the feedback's minus sign"},
    {"rollback", "LOOP", 1, 1, ctl_revert, NULL,
     "return to the set before the last change"},
    {"reset", "LOOP [KEY...]", 1, INT_MAX, ctl_revert, NULL,
     "return those keys, or all, to the configuration"},
    {"reload", "", 0, 0, ctl_revert, NULL,
     "read the configuration and its files again"},
    {"take-reference", "LOOP [--frames N] [--timeout S]", 1, 1, ctl_take_reference, NULL,
     "make the mean of N frames (100) the reference"},
    {"measure-response", "LOOP FILE [--amplitude A] [--method push-pull|hadamard] "
     "[--modes FILE] [--orientation WAY] [--frames N] [--settle N] [--timeout S]", 2, 2,
     ctl_measure_response, ctl_check_response,
     "poke each actuator or mode by A (0.01), and save the response as FITS"},
    {"measure-delay", "LOOP [--amplitude A] [--frames N] [--repeats N] [--timeout S]", 1, 1,
     ctl_measure_delay, NULL, "step the mirror by A (0.01), and report the delay in frames"},
    {"doctor", "[--root DIR]", 0, 0, ctl_doctor, NULL,
     "check this host's tuning, or that under DIR/proc and DIR/sys; needs no daemon"},
    {0},
};
/* clang-format on */

void ctl_list_commands(void)
{
    for (const command *it = commands; it->name; it++)
        printf("  %s%s%s\n        %s\n", it->name, *it->synopsis ? " " : "", it->synopsis,
               it->help);
}

static int refuse_command(const char *name, aom_error *error)
{
    aom_speller speller = {.typed = name};
    aom_speller_offer(&speller, "stream");
    for (const command *it = commands; it->name; it++)
        aom_speller_offer(&speller, it->name);
    if (speller.nearest)
        aom_error_set(error, EINVAL, "unknown command `%s`; did you mean `%s`?", name,
                      speller.nearest);
    else
        aom_error_set(error, EINVAL, "unknown command `%s`; --help lists them", name);
    return CTL_WRONG_USAGE;
}

static int check_usage(ctl_session *session, const command *it, int count, char **words,
                       aom_error *error)
{
    aom_error cause = {0};
    if (count >= it->least && count <= it->most &&
        ctl_options_check(session, it->synopsis, &cause) == 0 &&
        (!it->check || it->check(session, words, &cause) == 0))
        return 0;
    return aom_fail(error, EINVAL, "%s%susage: aomatmul-ctl %s %s", cause.message,
                    *cause.message ? "; " : "", it->name, it->synopsis);
}

int ctl_dispatch(ctl_session *session, int count, char **words, aom_error *error)
{
    if (count == 0) {
        aom_error_set(error, EINVAL, "give a command; --help lists them");
        return CTL_WRONG_USAGE;
    }
    session->command = words[0];
    if (strcmp(words[0], "stream") == 0)
        return ctl_options_check(session, "", error) != 0
                   ? CTL_WRONG_USAGE
                   : ctl_stream_command(count - 1, words + 1, session->json, error);
    const command *it = commands;
    while (it->name && strcmp(it->name, words[0]) != 0)
        it++;
    if (!it->name)
        return refuse_command(words[0], error);
    if (check_usage(session, it, count - 1, words + 1, error) != 0)
        return CTL_WRONG_USAGE;
    int code =
        it->run == ctl_doctor ? 0 : aom_control_connect(session->socket, &session->control, error);
    if (code == 0)
        code = it->run(session, words + 1, error);
    aom_control_close(session->control);
    return code != 0 ? CTL_FAILED : 0;
}

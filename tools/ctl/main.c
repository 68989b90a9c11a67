/* aomatmul-ctl's command line. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/version.h>

#include "array/fit.h"
#include "base/log.h"
#include "base/names.h"
#include "base/spelling.h"
#include "ctl/ctl.h"
#include "ctl/stream_commands.h"

typedef struct command {
    const char *name, *arguments;
    int least, most; /* words */
    ctl_command *run;
    const char *help;
} command;

static const command commands[] = {
    {"status", "[LOOP]", 0, 1, ctl_status, "state, counts and latency"},
    {"load-matrix", "LOOP FILE", 2, 2, ctl_load_matrix, "replace the matrix between two frames"},
    {"load-reference", "LOOP FILE", 2, 2, ctl_load_reference, "replace the reference likewise"},
    {0},
};

static void print_help(void)
{
    puts("Usage: aomatmul-ctl [-s SOCKET] [--json] COMMAND\n\nFor a running aomatmuld:");
    for (const command *it = commands; it->name; it++)
        printf("  %s %-*s%s\n", it->name, 29 - (int)strlen(it->name), it->arguments, it->help);
    puts(
        "\nFor the streams in $MILK_SHM_DIR, with or without a daemon:\n"
        "  stream list | info NAME | read NAME FILE | write NAME FILE | remove NAME\n"
        "\n"
        "  -s, --socket PATH      default: $AOMATMUL_SOCKET, or " AOM_DEFAULT_SOCKET "\n"
        "      --json             print JSON\n"
        "      --orientation WAY  of a matrix: outputs-first or inputs-first; default: the loop's\n"
        "  -h, --help             this text\n"
        "  -V, --version          the version\n"
        "\n"
        "A FILE is FITS or .npy; \"file.fits[2]\" names an HDU.\n"
        "\n"
        "Example: aomatmul-ctl -s /tmp/aomatmul.sock load-matrix ho cm.fits");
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

/* Returns the exit status. */
static int dispatch(ctl_session *session, int count, char **words, aom_error *error)
{
    if (count == 0) {
        aom_error_set(error, EINVAL, "give a command; --help lists them");
        return CTL_WRONG_USAGE;
    }
    if (strcmp(words[0], "stream") == 0)
        return ctl_stream_command(count - 1, words + 1, session->json, error);
    const command *it = commands;
    while (it->name && strcmp(it->name, words[0]) != 0)
        it++;
    if (!it->name)
        return refuse_command(words[0], error);
    if (count - 1 < it->least || count - 1 > it->most) {
        aom_error_set(error, EINVAL, "usage: aomatmul-ctl %s %s", it->name, it->arguments);
        return CTL_WRONG_USAGE;
    }
    int code = aom_control_connect(session->socket, &session->control, error);
    if (code == 0)
        code = it->run(session, words + 1, error);
    aom_control_close(session->control);
    return code != 0 ? CTL_FAILED : 0;
}

/* The exit status, or -1 to go on. */
static int read_options(int argc, char **argv, ctl_session *session)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},      {"json", no_argument, NULL, 'J'},
        {"orientation", required_argument, NULL, 'O'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},           {0}};
    aom_error error;
    for (int option, way = 0; (option = getopt_long(argc, argv, "s:hV", options, NULL)) != -1;) {
        switch (option) {
        case 's':
            session->socket = optarg;
            break;
        case 'J':
            session->json = true;
            break;
        case 'O':
            if (aom_name_find(aom_orientation_names, optarg, &way, &error) != 0) {
                aom_log(AOM_LOG_ERROR, "--orientation %s", error.message);
                return CTL_WRONG_USAGE;
            }
            session->orientation = way;
            break;
        case 'h':
            print_help();
            return 0;
        case 'V':
            puts("aomatmul-ctl " AOM_VERSION);
            return 0;
        default:
            fputs("Usage: aomatmul-ctl [-s SOCKET] [--json] COMMAND; --help says more\n", stderr);
            return CTL_WRONG_USAGE;
        }
    }
    return -1;
}

int main(int argc, char **argv)
{
    const char *socket = getenv("AOMATMUL_SOCKET");
    ctl_session session = {.socket = socket && *socket ? socket : AOM_DEFAULT_SOCKET};
    int status = read_options(argc, argv, &session);
    if (status >= 0)
        return status;
    aom_error error;
    status = dispatch(&session, argc - optind, argv + optind, &error);
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout))) {
        aom_error_set_system(&error, errno, "cannot write the output");
        status = CTL_FAILED;
    }
    if (status != 0)
        aom_log(AOM_LOG_ERROR, "%s", error.message);
    return status;
}

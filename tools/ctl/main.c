/* aomatmul-ctl's command line. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include <aomatmul/stream.h>
#include <aomatmul/version.h>

#include "base/clock.h"
#include "base/log.h"
#include "ctl/commands.h"
#include "ctl/options.h"
#include "ctl/stream/commands.h"
#include "kit/socket.h"

enum {
    GO_ON = -1,
    WORD = 1,           /* getopt's code for what is no option */
    FIRST_OPTION = 256, /* the code of ctl_options[0] */
    COMMON_OPTIONS = 4,
};

static void print_help(void)
{
    puts("Usage: aomatmul-ctl [-s SOCKET] [--json] COMMAND\n\n"
         "Operates a running aomatmuld, and inspects streams and the host.\n\n"
         "For a running aomatmuld:");
    ctl_list_commands();
    puts("\nFor the streams in $MILK_SHM_DIR, with or without a daemon:");
    ctl_stream_list_commands();
    puts("\n"
         "  -s, --socket PATH  default: $AOMATMUL_SOCKET, or " AOM_DEFAULT_SOCKET "\n"
         "      --json         print JSON\n"
         "  -h, --help         this text\n"
         "  -V, --version      the version\n"
         "\n"
         "A FILE to read is FITS, .npy or text; \"file.fits[2]\" names an HDU.\n"
         "A VALUE is a number, true, false, none, a word, stream:NAME or a FILE.\n"
         "WAY is outputs-first or inputs-first, for `matrix` or --modes.\n"
         "S is the seconds to wait for a usable frame; default 10.\n"
         "\n"
         "Example: aomatmul-ctl -s /tmp/aomatmul.sock set ho filter.gain 0.4 matrix cm.fits");
}

/* The exit status, or GO_ON. */
static int take_option(ctl_session *session, int code, const char *word)
{
    aom_error error;
    switch (code) {
    case 's':
        session->socket = optarg;
        return GO_ON;
    case 'J':
        session->json = true;
        return GO_ON;
    case 'h':
        print_help();
        return 0;
    case 'V':
        puts("aomatmul-ctl " AOM_VERSION);
        return 0;
    case ':':
    case '?':
        aom_log(AOM_LOG_ERROR, code == ':' ? "option %s requires an argument" : "invalid option %s",
                word);
        fputs("Usage: aomatmul-ctl [-s SOCKET] [--json] COMMAND; --help says more\n", stderr);
        return CTL_WRONG_USAGE;
    default:
        if (ctl_option_take(session, &ctl_options[code - FIRST_OPTION], optarg, &error) == 0)
            return GO_ON;
        aom_log(AOM_LOG_ERROR, "%s", error.message);
        return CTL_WRONG_USAGE;
    }
}

/* Moves the words that are no options to the front of argv. The exit status, or GO_ON. */
static int read_arguments(int argc, char **argv, ctl_session *session, int *count)
{
    struct option options[COMMON_OPTIONS + CTL_OPTIONS + 1] = {
        {"socket", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'J'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'}};
    for (int i = 0; i < CTL_OPTIONS; i++)
        options[COMMON_OPTIONS + i] = (struct option){
            ctl_options[i].name, ctl_options[i].kind == CTL_FLAG ? no_argument : required_argument,
            NULL, FIRST_OPTION + i};
    int status = GO_ON;
    /* Its own messages would print an argument as it is. */
    opterr = 0;
    for (int code = 0; status == GO_ON && code != -1 && optind < argc;) {
        double number;
        const char *word = argv[optind];
        /* getopt would take a negative number for options. */
        if (ctl_parse_number(argv[optind], &number))
            argv[++*count] = argv[optind++];
        else if ((code = getopt_long(argc, argv, "-:s:hV", options, NULL)) == WORD)
            argv[++*count] = optarg;
        else if (code != -1)
            status = take_option(session, code, word);
    }
    while (optind < argc)
        argv[++*count] = argv[optind++];
    argv[*count + 1] = NULL;
    return status;
}

static int run(ctl_session *session, int count, char **words)
{
    aom_error error;
    int status = ctl_dispatch(session, count, words, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0) {
        aom_error_set_system(&error, errno, "cannot write the output");
        status = CTL_FAILED;
    }
    if (status != 0)
        aom_log(AOM_LOG_ERROR, "%s", error.message);
    return status;
}

int main(int argc, char **argv)
{
    ctl_session session = {.socket = kit_usual_socket(), .options = json_object()};
    int count = 0, status = read_arguments(argc, argv, &session, &count);
    aom_stream_guard();
    if (status == GO_ON)
        status = run(&session, count, argv + 1);
    json_decref(session.options);
    aom_log_flush(AOM_NEVER);
    return status;
}

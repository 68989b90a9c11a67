#include "ctl/stream/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "ctl/stream/actions.h"
#include "kit/print.h"

enum {
    SUCCESS,
    FAILURE,
    WRONG_USAGE
};

#define USAGE "stream list | info NAME | read NAME FILE | write NAME FILE | remove NAME"

static int remove_stream(const ctl_stream_request *request, aom_error *error)
{
    int code = aom_stream_remove(request->directory, request->name, error);
    if (code != 0)
        return code;
    if (request->json)
        return kit_print_new_json(
            json_pack("{s:o, s:b}", "name", kit_json_text(request->name), "removed", true), error);
    kit_line("removed stream \"%s\" from %s", request->name, request->directory);
    return 0;
}

typedef struct command {
    const char *word, *operands;
    int operand_count;
    int (*run)(const ctl_stream_request *request, aom_error *error);
    const char *help;
} command;

static const command commands[] = {
    {"list", "", 0, ctl_stream_list, "each stream's type, shape and frame count"},
    {"info", " NAME", 1, ctl_stream_info, "one stream's header, semaphores and keywords"},
    {"read", " NAME FILE", 2, ctl_stream_read, "save the newest frame as FITS or .npy"},
    {"write", " NAME FILE", 2, ctl_stream_write, "publish one frame, creating an absent stream"},
    {"remove", " NAME", 1, remove_stream, "remove a stream, even one that is damaged or in use"},
};

void ctl_stream_list_commands(void)
{
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++)
        printf("  stream %s%s\n        %s\n", commands[i].word, commands[i].operands,
               commands[i].help);
}

/* NULL for wrong usage. */
static const command *parse(int argc, char **argv, aom_error *error)
{
    for (int i = 0; i < argc; i++)
        if (strncmp(argv[i], "--", 2) == 0 || strcmp(argv[i], "-") == 0) {
            aom_error_set(error, EINVAL, "\"%s\" cannot follow \"stream\"; usage: " USAGE, argv[i]);
            return NULL;
        }
    for (size_t i = 0; argc > 0 && i < sizeof commands / sizeof commands[0]; i++) {
        const command *known = &commands[i];
        if (strcmp(argv[0], known->word) != 0)
            continue;
        if (argc - 1 == known->operand_count)
            return known;
        aom_error_set(error, EINVAL, "usage: stream %s%s", known->word, known->operands);
        return NULL;
    }
    if (argc > 0)
        aom_error_set(error, EINVAL, "\"%s\" is not a stream command; usage: " USAGE, argv[0]);
    else
        aom_error_set(error, EINVAL, "usage: " USAGE);
    return NULL;
}

/* milk warns and falls back, which would let a typing error write to the live streams. */
static int choose_directory(const char **directory, aom_error *error)
{
    const char *wanted = getenv("MILK_SHM_DIR");
    *directory = aom_stream_directory();
    if (wanted && wanted[0] != '\0' && strcmp(wanted, *directory) != 0)
        return aom_fail(error, ENOTDIR,
                        "MILK_SHM_DIR is \"%s\", which is not a folder; create it, or unset the "
                        "variable to use %s",
                        wanted, *directory);
    return 0;
}

int ctl_stream_command(int argc, char **argv, bool json, aom_error *error)
{
    const command *chosen = parse(argc, argv, error);
    if (!chosen)
        return WRONG_USAGE;
    ctl_stream_request request = {
        .name = argc > 1 ? argv[1] : NULL,
        .file = argc > 2 ? argv[2] : NULL,
        .json = json,
    };
    int code = choose_directory(&request.directory, error);
    if (code == 0)
        code = chosen->run(&request, error);
    if (code == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        code = aom_fail_system(error, errno, "cannot write to standard output");
    return code == 0 ? SUCCESS : FAILURE;
}

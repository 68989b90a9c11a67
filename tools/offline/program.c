#include "offline/program.h"

#include <stdio.h>
#include <string.h>

#include <aomatmul/version.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/spelling.h"
#include "kit/stop.h"
#include "offline/ranks.h"

static const kit_option common_options[] = {
    {.name = "device", .value = "LIST", .help = "cpu (default), cuda:0, cuda or all, with commas"},
    {.name = "threads", .value = "N", .help = "default: one for each core, divided among ranks"},
    {.name = "memory", .value = "MIB", .help = "refuse a job that needs more host memory"},
    {.name = "json", .help = "print the report as JSON"},
    {.name = "quiet", .letter = 'q', .help = "show no progress"},
    {.name = "help", .letter = 'h', .help = "this text"},
    {.name = "version", .letter = 'V', .help = "the version"},
    {0},
};

static void print_help(const offline_program *program, const offline_command *command)
{
    const char *name = program->name;
    if (command) {
        printf("Usage: %s %s %s\n\n%s\n", name, command->name, command->synopsis, command->summary);
        for (size_t i = 0; i < OFFLINE_MOST_TABLES && command->options[i]; i++) {
            putchar('\n');
            kit_options_print(command->options[i]);
        }
    } else {
        printf("Usage: %s COMMAND ...\n\n%s\n\n", name, program->summary);
        for (const offline_command *const *each = program->commands; *each; each++)
            printf("  %s %s\n      %s\n", (*each)->name, (*each)->synopsis, (*each)->summary);
    }
    putchar('\n');
    kit_options_print(common_options);
    if (command)
        printf("\n%s\n", command->notes);
    else
        printf("\n`%s COMMAND --help` lists a command's options.\n\nExample: %s %s\n", name, name,
               program->example);
}

/* The options that all commands take may come before the command. *place is left 0 without one. */
static int find_command(const offline_program *program, char **argv,
                        const offline_command **command, int *place, aom_error *error)
{
    int i = 1;
    for (; argv[i] && argv[i][0] == '-'; i++) {
        for (const kit_option *option = common_options; option->name; option++) {
            if (option->value && argv[i][1] && strcmp(argv[i] + 2, option->name) == 0 &&
                argv[i + 1]) {
                i++;
                break;
            }
        }
    }
    if (!argv[i])
        return 0;
    aom_speller speller = {.typed = argv[i]};
    for (const offline_command *const *each = program->commands; *each; each++) {
        if (strcmp(argv[i], (*each)->name) == 0) {
            *command = *each;
            *place = i;
            return 0;
        }
        aom_speller_offer(&speller, (*each)->name);
    }
    if (speller.nearest)
        return aom_fail(error, KIT_WRONG_USAGE, "there is no command \"%s\"; did you mean %s?",
                        argv[i], speller.nearest);
    return aom_fail(error, KIT_WRONG_USAGE, "there is no command \"%s\"", argv[i]);
}

offline_spread offline_always_shared(const kit_arguments *given)
{
    (void)given;
    return OFFLINE_SHARED;
}

offline_spread offline_always_live(const kit_arguments *given)
{
    (void)given;
    return OFFLINE_LIVE;
}

static int run_command(const offline_command *command, offline_run *run, aom_error *error)
{
    if (aom_party_count(run->party) == 1)
        return command->run(run, error);
    offline_spread spread = command->spread ? command->spread(&run->arguments) : OFFLINE_ALONE;
    if (spread == OFFLINE_LIVE)
        return aom_fail(error, KIT_WRONG_USAGE,
                        "this serves the streams of one host, and ranks cannot share it; start it "
                        "without mpirun");
    run->shared = spread == OFFLINE_SHARED;
    if (!run->shared && !offline_leads(run))
        return 0;
    if (!run->shared && !kit_option_text(&run->arguments, "quiet"))
        aom_log(AOM_LOG_WARNING, "ranks cannot share this job, so rank 0 does it alone");
    return command->run(run, error);
}

static int obey(const offline_program *program, offline_run *run, char **argv,
                const offline_command **command, aom_error *error)
{
    int place = 0, code = find_command(program, argv, command, &place, error);
    for (; place > 1; place--) {
        char *name = argv[place];
        argv[place] = argv[place - 1];
        argv[place - 1] = name;
    }
    const kit_option *tables[OFFLINE_MOST_TABLES + 2] = {common_options};
    if (*command)
        memcpy(tables + 1, (*command)->options, sizeof(*command)->options);
    if (code == 0)
        code = kit_arguments_read(&run->arguments, argv + 1 + place, tables, error);
    if (code == 0)
        code = offline_ranks_compare(run, *command ? (*command)->name : NULL, error);
    if (code != 0)
        return code;
    run->json = kit_option_text(&run->arguments, "json");
    bool help = kit_option_text(&run->arguments, "help");
    if (!help && !kit_option_text(&run->arguments, "version"))
        return *command ? run_command(*command, run, error)
                        : aom_fail(error, KIT_WRONG_USAGE, "a command is needed");
    if (offline_leads(run) && help)
        print_help(program, *command);
    else if (offline_leads(run))
        printf("%s " AOM_VERSION "\n", program->name);
    return 0;
}

static void complain(const offline_program *program, const offline_command *command, int code,
                     const aom_error *error)
{
    if (code != 0)
        aom_log(AOM_LOG_ERROR, "%s%s", error->message,
                code == ECANCELED ? "; nothing was written" : "");
    aom_log_flush(AOM_NEVER);
    if (code == KIT_WRONG_USAGE)
        fprintf(stderr, "Usage: %s %s %s; --help says more\n", program->name,
                command ? command->name : "COMMAND", command ? command->synopsis : "...");
}

int offline_main(const offline_program *program, char **argv)
{
    kit_stop_watch();
    offline_run run = {.program = program->name, .argv = argv, .began = aom_now()};
    const offline_command *command = NULL;
    aom_error error;
    int code = offline_ranks_join(&run, &error);
    if (code == 0)
        code = obey(program, &run, argv, &command, &error);
    offline_settle(&run);
    aom_compute_destroy(run.compute);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == 0)
        code = aom_fail_system(&error, errno, "cannot write the output");
    code = offline_ranks_conclude(&run, code, &error);
    if (offline_leads(&run))
        complain(program, command, code, &error);
    aom_party_leave(run.party);
    kit_stop_obey();
    return code == 0 ? 0 : code == KIT_WRONG_USAGE ? 2 : 1;
}

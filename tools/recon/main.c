/* aomatmul-recon's command line. */
#include <stdio.h>
#include <string.h>

#include <aomatmul/version.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/spelling.h"
#include "engine/cpu/lapack.h"
#include "kit/stop.h"
#include "recon/tool.h"

static const recon_command *const commands[] = {
    &recon_invert, &recon_covariance, &recon_mmse, &recon_budget, &recon_keys, NULL,
};

static const kit_option common_options[] = {
    {.name = "device", .value = "LIST", .help = "cpu (default), cuda:0, cuda or all, with commas"},
    {.name = "threads", .value = "N", .help = "default: one for each core"},
    {.name = "memory", .value = "MIB", .help = "refuse a job that needs more host memory"},
    {.name = "json", .help = "print the report as JSON"},
    {.name = "quiet", .letter = 'q', .help = "show no progress"},
    {.name = "help", .letter = 'h', .help = "this text"},
    {.name = "version", .letter = 'V', .help = "the version"},
    {0},
};

static void print_help(const recon_command *command)
{
    if (command) {
        printf("Usage: aomatmul-recon %s %s\n\n%s\n\n", command->name, command->synopsis,
               command->summary);
        kit_options_print(command->options);
    } else {
        puts("Usage: aomatmul-recon COMMAND ...\n\nBuilds control matrices for aomatmuld.\n");
        for (const recon_command *const *each = commands; *each; each++)
            printf("  %s %s\n      %s\n", (*each)->name, (*each)->synopsis, (*each)->summary);
    }
    putchar('\n');
    kit_options_print(common_options);
    printf("\n%s\n", command ? command->notes
                             : "`aomatmul-recon COMMAND --help` lists a command's options.\n\n"
                               "Example: aomatmul-recon invert response.fits -o cm.fits");
}

/* The options that all commands take may come before the command. *place is left 0 without one. */
static int find_command(char **argv, const recon_command **command, int *place, aom_error *error)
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
    for (const recon_command *const *each = commands; *each; each++) {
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

static int obey(recon_run *run, char **argv, const recon_command **command, aom_error *error)
{
    int place = 0, code = find_command(argv, command, &place, error);
    for (; place > 1; place--) {
        char *name = argv[place];
        argv[place] = argv[place - 1];
        argv[place - 1] = name;
    }
    const kit_option *tables[] = {common_options, *command ? (*command)->options : NULL, NULL};
    if (code == 0)
        code = kit_arguments_read(&run->arguments, argv + 1 + place, tables, error);
    if (code != 0)
        return code;
    run->json = kit_option_text(&run->arguments, "json");
    if (kit_option_text(&run->arguments, "help"))
        print_help(*command);
    else if (kit_option_text(&run->arguments, "version"))
        puts("aomatmul-recon " AOM_VERSION);
    else if (*command)
        return (*command)->run(run, error);
    else
        return aom_fail(error, KIT_WRONG_USAGE, "a command is needed");
    return 0;
}

int main(int argc, char **argv)
{
    (void)argc;
    aom_lapack_choose_kernels();
    kit_stop_watch();
    recon_run run = {.argv = argv, .began = aom_now()};
    const recon_command *command = NULL;
    aom_error error;
    int code = obey(&run, argv, &command, &error);
    recon_settle(&run);
    aom_compute_destroy(run.compute);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == 0)
        code = aom_fail_system(&error, errno, "cannot write the output");
    if (code != 0)
        aom_log(AOM_LOG_ERROR, "%s%s", error.message,
                code == ECANCELED ? "; nothing was written" : "");
    aom_log_flush(AOM_NEVER);
    if (code == KIT_WRONG_USAGE)
        fprintf(stderr, "Usage: aomatmul-recon %s %s; --help says more\n",
                command ? command->name : "COMMAND", command ? command->synopsis : "...");
    kit_stop_obey();
    return code == 0 ? 0 : code == KIT_WRONG_USAGE ? 2 : 1;
}

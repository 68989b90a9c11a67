#include "kit/arguments.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"

enum {
    HELP_COLUMN = 28
};

static int find_option(const char *word, const kit_option *const *tables, const kit_option **found,
                       aom_error *error)
{
    char name[64];
    bool is_long = word[1] == '-';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 1 + is_long, "="), word + 1 + is_long);
    aom_speller speller = {.typed = name};
    for (; *tables; tables++) {
        for (*found = *tables; (*found)->name; ++*found) {
            if (is_long ? strcmp(name, (*found)->name) == 0
                        : word[1] == (*found)->letter && !word[2])
                return 0;
            aom_speller_offer(&speller, (*found)->name);
        }
    }
    if (speller.nearest && strlen(name) > 1)
        return aom_fail(error, KIT_WRONG_USAGE, "there is no option %s; did you mean --%s?", word,
                        speller.nearest);
    return aom_fail(error, KIT_WRONG_USAGE, "there is no option %s", word);
}

/* Moves *argv on if the value is the next word. */
static int take_option(kit_arguments *arguments, char *const **argv,
                       const kit_option *const *tables, aom_error *error)
{
    const kit_option *option = NULL;
    int code = find_option(**argv, tables, &option, error);
    if (code != 0)
        return code;
    const char *equals = strchr(**argv, '='), *text = equals ? equals + 1 : "";
    if (equals && !option->value)
        return aom_fail(error, KIT_WRONG_USAGE, "--%s takes no value", option->name);
    if (!equals && option->value && (*argv)[1] && strncmp((*argv)[1], "--", 2) != 0)
        text = *++*argv;
    if (option->value && !*text)
        return aom_fail(error, KIT_WRONG_USAGE, "--%s needs a value: %s", option->name,
                        option->value);
    if (option->value && !option->repeats && kit_option_text(arguments, option->name))
        return aom_fail(error, KIT_WRONG_USAGE, "--%s is given twice", option->name);
    arguments->options[arguments->option_count].name = option->name;
    arguments->options[arguments->option_count++].text = text;
    return 0;
}

int kit_arguments_read(kit_arguments *arguments, char *const *argv, const kit_option *const *tables,
                       aom_error *error)
{
    arguments->word_count = arguments->option_count = 0;
    int code = 0;
    for (bool only_words = false; code == 0 && *argv; argv++) {
        if (arguments->word_count + arguments->option_count == KIT_MAX_ARGUMENTS)
            code =
                aom_fail(error, KIT_WRONG_USAGE, "there are over %d arguments", KIT_MAX_ARGUMENTS);
        else if (only_words || (*argv)[0] != '-' || !(*argv)[1])
            arguments->words[arguments->word_count++] = *argv;
        else if (strcmp(*argv, "--") == 0)
            only_words = true;
        else
            code = take_option(arguments, &argv, tables, error);
    }
    return code;
}

void kit_options_print(const kit_option *table)
{
    for (; table->name; table++) {
        int used = table->letter ? printf("  -%c, ", table->letter) : printf("      ");
        used += printf("--%s %s", table->name, table->value ? table->value : "");
        if (used >= HELP_COLUMN) {
            putchar('\n');
            used = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - used, "", table->help);
    }
}

const char *kit_option_at(const kit_arguments *arguments, const char *name, size_t index)
{
    for (size_t i = 0; i < arguments->option_count; i++)
        if (strcmp(arguments->options[i].name, name) == 0 && index-- == 0)
            return arguments->options[i].text;
    return NULL;
}

const char *kit_option_text(const kit_arguments *arguments, const char *name)
{
    return kit_option_at(arguments, name, 0);
}

int kit_parse_number(const char *name, const char *text, double least, double most, double *value,
                     aom_error *error)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || isnan(number))
        return aom_fail(error, KIT_WRONG_USAGE, "--%s needs a number, not \"%s\"", name, text);
    if (number < least || number > most)
        return aom_fail(error, KIT_WRONG_USAGE, "--%s must be from %.15g to %.15g, not %s", name,
                        least, most, text);
    *value = number;
    return 0;
}

int kit_option_number(const kit_arguments *arguments, const char *name, double least, double most,
                      double *value, aom_error *error)
{
    const char *text = kit_option_text(arguments, name);
    return text ? kit_parse_number(name, text, least, most, value, error) : 0;
}

int kit_option_count(const kit_arguments *arguments, const char *name, size_t least, size_t most,
                     size_t *value, aom_error *error)
{
    const char *text = kit_option_text(arguments, name);
    if (!text)
        return 0;
    /* Beyond this, a double may not be the number that was typed. */
    double number = 0, largest = fmin((double)most, 0x1p53 - 1);
    int code = kit_parse_number(name, text, (double)least, largest, &number, error);
    if (code == 0 && number != floor(number))
        return aom_fail(error, KIT_WRONG_USAGE, "--%s needs a whole number, not %s", name, text);
    if (code == 0)
        *value = (size_t)number;
    return code;
}

int kit_option_choice(const kit_arguments *arguments, const char *name, const char *const *choices,
                      int *value, aom_error *error)
{
    const char *text = kit_option_text(arguments, name);
    if (!text)
        return 0;
    char list[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *value = i;
            return 0;
        }
        const char *before = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        snprintf(strchr(list, '\0'), sizeof list - strlen(list), "%s%s", before, choices[i]);
    }
    return aom_fail(error, KIT_WRONG_USAGE, "--%s must be %s, not \"%s\"", name, list, text);
}

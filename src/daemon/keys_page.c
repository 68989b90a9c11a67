#include "daemon/keys_page.h"

#include "daemon/config.h"
#include "loop/keys.h"

static void print_values(FILE *out, const aom_option *option)
{
    static const char *const nouns[] = {
        [AOM_OPTION_NAME] = "a name",           [AOM_OPTION_PATH] = "a path",
        [AOM_OPTION_ARRAY] = "an array",        [AOM_OPTION_INTEGERS] = "a list of integers",
        [AOM_OPTION_WORDS] = "a list of names", [AOM_OPTION_REALS] = "a list of numbers",
    };
    switch (option->kind) {
    case AOM_OPTION_FLAG:
        fputs(option->fallback != 0 ? "`true`, `false`" : "`false`, `true`", out);
        break;
    case AOM_OPTION_SWITCH:
        fputs("`true` or `false`", out);
        break;
    case AOM_OPTION_CHOICE:
        for (int i = 0; option->choices[i]; i++)
            fprintf(out, "%s`\"%s\"`", i > 0 ? ", " : "", option->choices[i]);
        break;
    case AOM_OPTION_INTEGER:
    case AOM_OPTION_REAL:
        if (option->fallback < option->least)
            fputs("none", out);
        else
            fprintf(out, "%g", option->fallback);
        fprintf(out, ", %g to %g", option->least, option->most);
        break;
    default:
        fprintf(out, "%s%s%s", nouns[option->kind],
                option->kind == AOM_OPTION_ARRAY && option->least < option->most ? " or a number"
                                                                                 : "",
                option->required ? "; required" : "");
    }
}

static void print_table(FILE *out, const char *heading, const aom_option *table)
{
    fprintf(out, "| %s | Values, default first | Live | Meaning |\n|---|---|---|---|\n", heading);
    for (const aom_option *option = table; option->key; option++) {
        fprintf(out, "| `%s` | ", option->key);
        print_values(out, option);
        fprintf(out, " | %s | %s |\n", option->live ? "yes" : "", option->help);
    }
}

void aom_print_keys(FILE *out)
{
    print_table(out, "Key beside `loops`", aom_daemon_options);
    fputs("\n", out);
    print_table(out, "Key of a loop", aom_loop_options);
}

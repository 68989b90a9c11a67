/* An option in the manual. */
#include <math.h>

#include "config/option.h"

void aom_option_print_values(FILE *out, const aom_option *option)
{
    static const char *const nouns[] = {
        [AOM_OPTION_NAME] = "a name",
        [AOM_OPTION_PATH] = "a path",
        [AOM_OPTION_ARRAY] = "an array",
        [AOM_OPTION_INTEGERS] = "a list of integers",
        [AOM_OPTION_WORDS] = "a list of names",
        [AOM_OPTION_REALS] = "a list of numbers",
        [AOM_OPTION_PAIR] = "`[0, 0]`, two numbers",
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
        if (option->required || option->fallback < option->least)
            fputs(option->required ? "required" : "none", out);
        else
            fprintf(out, "%g", option->fallback);
        if (isinf(option->most))
            fprintf(out, ", %g to `\"" AOM_INFINITY_WORD "\"`", option->least);
        else
            fprintf(out, ", %g to %g", option->least, option->most);
        break;
    case AOM_OPTION_GROUPS:
        fprintf(out, "a list of up to %g groups%s", option->most,
                option->required ? "; required" : "");
        break;
    default:
        fprintf(out, "%s%s%s", nouns[option->kind],
                option->kind == AOM_OPTION_ARRAY && option->least < option->most ? " or a number"
                                                                                 : "",
                option->required ? "; required" : "");
    }
}

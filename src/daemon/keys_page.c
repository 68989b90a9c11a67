#include "daemon/keys_page.h"

#include "daemon/config.h"
#include "loop/keys.h"

static void print_table(FILE *out, const char *heading, const aom_option *table)
{
    fprintf(out, "| %s | Values, default first | Live | Meaning |\n|---|---|---|---|\n", heading);
    for (const aom_option *option = table; option->key; option++) {
        fprintf(out, "| `%s` | ", option->key);
        aom_option_print_values(out, option);
        fprintf(out, " | %s | %s |\n", option->live ? "yes" : "", option->help);
    }
}

void aom_print_keys(FILE *out)
{
    print_table(out, "Key beside `loops`", aom_daemon_options);
    fputs("\n", out);
    print_table(out, "Key of a loop", aom_loop_options);
}

/* The configurations in conf/, as they stand and with their optional keys switched on. */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "daemon/config.h"
#include "daemon/keys_page.h"
#include "support/testing.h"

/* Whether the line is like "# key = ...". */
static bool is_optional_key(const char *line)
{
    int length = 0;
    sscanf(line, " # %*[a-z_] =%n", &length);
    return length > 0 && line[strspn(line, " ") + 2] != ' ';
}

static void check_example(const char *path, const char *directory, bool optional_keys)
{
    test_path copy = path_in(directory, strrchr(path, '/') + 1);
    FILE *from = fopen(path, "re"), *to = fopen(copy.text, "we");
    assert_true(from && to);
    for (char line[256]; fgets(line, sizeof line, from);) {
        if (optional_keys && is_optional_key(line))
            line[strspn(line, " ")] = ' ';
        /* The only key whose value must exist on this host. */
        if (strncmp(line + strspn(line, " "), "shm_dir", strlen("shm_dir")) == 0)
            snprintf(line, sizeof line, "shm_dir = \".\";\n");
        fputs(line, to);
    }
    fclose(from);
    assert_int_equal(fclose(to), 0);

    aom_error error;
    aom_config config;
    assert_ok(aom_config_read(copy.text, &config, &error));
    assert_true(config.loops > 0);
    assert_contains(config.loop->array[AOM_KEY_MATRIX].path, directory);
    aom_config_free(&config);
}

static void every_example_is_accepted(void **state)
{
    glob_t found;
    if (glob("conf/*.conf", 0, NULL, &found) != 0)
        skip_because("conf/ is not in the working directory");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        check_example(found.gl_pathv[i], *state, false);
        check_example(found.gl_pathv[i], *state, true);
    }
    globfree(&found);
}

static void the_manual_has_the_tables_of_keys(void **state)
{
    (void)state;
    if (access("docs/configuration.md", R_OK) != 0)
        skip_because("docs/ is not in the working directory");
    char *manual = read_file("docs/configuration.md", NULL), *tables = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&tables, &length);
    assert_non_null(out);
    aom_print_keys(out);
    fclose(out);
    if (!strstr(manual, tables))
        fail_because("docs/configuration.md needs the tables that `aomatmuld --keys` prints now");
    free(tables);
    free(manual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(every_example_is_accepted),
                                       cmocka_unit_test(the_manual_has_the_tables_of_keys)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

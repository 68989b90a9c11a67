/* A configuration as editors save it and people type it. */
#include <stdio.h>
#include <string.h>

#include "daemon/config.h"
#include "loop/keys.h"
#include "support/testing.h"

#define STREAMS "name = \"ho\"; input = \"i\"; output = \"o\";"

static const char clean[] = "# A \"comment\" [\n"
                            "shm_dir = \".\";\n"
                            "loops = ({ " STREAMS "\n"
                            "  matrix = \"\303\251t\303\251 [1] #2 \\\"(.fits[3]\"; /* ( \" */\n"
                            "  alpha = 2.0; min_flux = 5000000000.0; // }\n"
                            "  devices = [\"cpu\", \"cpu\"]; weights = [1.0, 0.5];\n"
                            "  filter = { gain = 1.0; }; priority = 7; wait = \"block\";\n"
                            "});\n";

static test_path save(const char *folder, const char *name, const char *text)
{
    test_path path = path_in(folder, name);
    write_file(path.text, text, strlen(text));
    return path;
}

/* `clean`, with every `from` replaced. */
static test_path save_edited(const char *folder, const char *start, const char *from,
                             const char *to)
{
    char text[2 * sizeof clean], *edited = text_replaced(clean, from, to);
    snprintf(text, sizeof text, "%s%s", start, edited);
    free(edited);
    return save(folder, "a.conf", text);
}

static void assert_fault(const char *path, const char *place, const char *cause)
{
    aom_error error;
    aom_config config;
    if (aom_config_read(path, &config, &error) == 0)
        fail_because("accepted; expected \"%s\"", cause);
    assert_contains(error.message, place);
    assert_contains(error.message, cause);
}

static void every_form_gives_the_clean_values(void **state)
{
    static const char *const edits[][3] = {
        {"", "\n", "\n"}, {"", "\n", "\r\n"},   {"", "\n", "\r"},    {"\357\273\277", "\n", "\r\n"},
        {"", ".0", ""},   {"", "= 7", "= 7.0"}, {"", " = ", "\t: "}, {"", "});\n", "}) # end"},
    };
    for (size_t i = 0; i < COUNT(edits); i++) {
        aom_error error;
        aom_config config;
        test_path path = save_edited(*state, edits[i][0], edits[i][1], edits[i][2]);
        assert_ok(aom_config_read(path.text, &config, &error));
        const aom_loop_settings *loop = config.loop;
        assert_string_equal(loop->array[AOM_KEY_MATRIX].path,
                            path_in(*state, "\303\251t\303\251 [1] #2 \"(.fits[3]").text);
        assert_true(loop->alpha == 2 && loop->min_flux == 5e9 && loop->priority == 7);
        assert_true(loop->weights.each[0] == 1 && loop->weights.each[1] == 0.5);
        assert_true(loop->array[AOM_KEY_GAIN].number == 1);
        assert_contains(loop->origin.text, "a.conf:3");
        aom_config_free(&config);
    }
}

static void slips_are_named(void **state)
{
    static const char *const edits[][4] = {
        {"loops", "loop", "a.conf:3: ", "did you mean `loops`"},
        {"shm_dir", "shmdir", "a.conf:2: ", "did you mean `shm_dir`"},
        {"shm_dir", "matrix", "a.conf:2: ", "`matrix` belongs in a loop"},
        {"weights", "wieghts", "a.conf:6: ", "did you mean `weights`"},
        {"});\n", "}); /* shm_dir", "a.conf:8: ", "comment is never closed"},
        {"});\n", "}); }", "a.conf:8: ", "`}` closes nothing"},
        {"});\n", "}); state_dir =\n", "a.conf:8: ", "syntax error"},
        {"2.0", ".", "a.conf:5: ", "has no digit"},
        {"alpha", "\033[1malpha", "a.conf:5: ", "control character 0x1b"},
        {"# A", "\377\376#", "a.conf: ", "UTF-16"},
    };
    for (size_t i = 0; i < COUNT(edits); i++)
        assert_fault(save_edited(*state, "", edits[i][0], edits[i][1]).text, edits[i][2],
                     edits[i][3]);
}

static void a_cut_anywhere_in_the_loops_is_refused(void **state)
{
    test_path path = path_in(*state, "a.conf");
    for (const char *end = strstr(clean, "({") + 1; end <= strrchr(clean, ')'); end++) {
        write_file(path.text, clean, (size_t)(end - clean));
        assert_fault(path.text, "a.conf:", "truncated");
    }
}

static void included_files_are_read_alike_and_keep_their_lines(void **state)
{
    static const char outer[] = "shm_dir = \".\";\nloops = ({\n  @include \"b.conf\"\n%s\n});\n";
    char text[256];
    snprintf(text, sizeof text, outer, "matrix = \"m\";");
    test_path path = save(*state, "a.conf", text);
    assert_fault(path.text, "a.conf:3: ", "b.conf: cannot open");
    save(*state, "b.conf", "\357\273\277# b\r" STREAMS "\r@include \"c.conf\"\r");
    save(*state, "c.conf", "\n\n\nalpha = 5000000000; # no line end");
    aom_error error;
    aom_config config;
    assert_ok(aom_config_read(path.text, &config, &error));
    assert_true(config.loop->alpha == 5e9);
    aom_config_free(&config);

    snprintf(text, sizeof text, outer, "matrx = \"m\";");
    assert_fault(save(*state, "a.conf", text).text, "a.conf:4: ", "`matrix`");
    save(*state, "c.conf", "\n\n\nalfa = 1;");
    assert_fault(path.text, "c.conf:4: ", "`alpha`");
    save(*state, "c.conf", "@include \".\"\n");
    assert_fault(path.text, "a.conf:3: ", "Is a directory");
    save(*state, "c.conf", "@include \"c.conf\"\n");
    assert_fault(path.text, "c.conf:1: ", "include itself");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_form_gives_the_clean_values),
        scratch_test(slips_are_named),
        scratch_test(a_cut_anywhere_in_the_loops_is_refused),
        scratch_test(included_files_are_read_alike_and_keep_their_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

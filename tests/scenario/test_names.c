/* Names stay in their folders, and stay text wherever they are shown. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/background.h"
#include "support/bystander.h"
#include "support/caller.h"
#include "support/fits_check.h"

/* Quotes, a backslash, a format, CSI, a line separator, a right-to-left mark, and an accent. */
#define ODD "'\"\\%n\xc2\x9b\xe2\x80\xa8\xe2\x80\x8f\xc3\xa9"
#define ODD_CONFIGURED "'\\\"\\\\%n\xc2\x9b\xe2\x80\xa8\xe2\x80\x8f\xc3\xa9"
#define ODD_SHOWN "'\"\\%n????????\xc3\xa9"
/* Escape, a new line, and a byte that is not UTF-8. */
#define WILD "\033[2J\nforged\x9b"

/* Nothing but ASCII, the accent, and lines that the program itself began. */
static void check_plain(const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strncmp(c, "\xc3\xa9", 2) == 0)
            c++;
        else if ((*c < ' ' || *c > '~') && *c != '\n')
            fail_because("byte %#x is in: %s", (unsigned char)*c, text);
    }
    assert_null(strstr(text, "\nforged"));
}

static void check_file(const char *path, const char *part)
{
    char *text = read_file(path, NULL);
    check_plain(text);
    assert_contains(text, part);
    free(text);
}

static void check_said(said words, const char *part)
{
    check_plain(words.out);
    check_plain(words.err);
    assert_contains(words.out[0] ? words.out : words.err, part);
}

static void a_configured_name_cannot_leave_its_folder(void **state)
{
    static const char *const keys[] = {
        "name = \"%s\"; input = \"ho_in\"; output = \"ho_out\";",
        "name = \"ho\"; input = \"%s\"; output = \"ho_out\";",
        "name = \"ho\"; input = \"ho_in\"; output = \"%s\"; create_output = true;",
        "name = \"ho\"; input = \"ho_in\"; output = \"ho_out\"; add = \"%s\";",
        "name = \"ho\"; input = \"ho_in\"; output = \"ho_out\"; progress = \"%s\";",
        "name = \"ho\"; input = \"ho_in\"; output = \"ho_out\"; publish = { modes = \"%s\"; };",
        "name = \"ho\"; input = \"ho_in\"; output = \"ho_out\"; dark = \"stream:%s\";",
    };
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    const char *files = self->scratch.files;
    aom_path_text absolute = rig_scratch_file(&self->scratch, "out");
    const char *const names[] = {"../out", "..", ".", "in/out", absolute.text, "a\\nforged"};
    aom_path_text config = rig_scratch_file(&self->scratch, "names.conf");
    assert_int_equal(mkdir(rig_scratch_file(&self->scratch, "inner").text, 0700), 0);
    for (size_t k = 0; k < COUNT(keys); k++) {
        for (size_t i = 0; i < COUNT(names); i++) {
            const char *hole = strstr(keys[k], "%s");
            aom_path_text text = aom_path_format(
                "socket = \"%s\"; shm_dir = \"%s/inner\"; state_dir = \"%s/inner\";\n"
                "loops = ({ matrix = \"ho.npy\"; %.*s%s%s });\n",
                aom_path_format("%s/s", self->scratch.streams).text, files, files,
                (int)(hole - keys[k]), keys[k], names[i], hole + 2);
            write_file(config.text, text.text, strlen(text.text));
            check_said(run_expecting(1, RIG_ARGV("aomatmuld", "-c", config.text)),
                       i + 1 < COUNT(names) ? "is a path" : "control character");
        }
    }
    assert_int_equal(files_matching(self, "out*", NULL) + files_matching(self, "inner/*", NULL), 0);
}

static void a_client_cannot_name_a_path(void **state)
{
    static const char *const values[][2] = {
        {"\"reference\": \"stream:../ho_in\"", "is a path"},
        {"\"reference\": \"stream:/ho_in\"", "is a path"},
        {"\"reference\": \"stream:..\"", "is a path"},
        {"\"matrix\": \"ho.npy\"", "matrix"},
        {"\"name\": \"../out\"", "name"},
        {"\"output\": \"../out\"", "output"},
        {"\"publish.modes\": \"../out\"", "publish.modes"},
    };
    scene *self = *state;
    client *ho = bystander_start(self);
    int line = dial(self);
    for (size_t i = 0; i < COUNT(values); i++) {
        say(line, aom_path_format("{\"command\": \"set\", \"loop\": \"ho\", \"values\": {%s}}\n",
                                  values[i][0])
                      .text);
        hear(line, values[i][1]);
        client_exchange(ho);
    }
    close(line);
    check_said(scene_ctl(self, 1, "open-loop", "../ho"), "not \"../ho\"");

    /* From a folder within that of the streams. */
    aom_path_text inner = aom_path_format("%s/inner", self->scratch.streams);
    assert_int_equal(mkdir(inner.text, 0700), 0);
    setenv("MILK_SHM_DIR", inner.text, 1);
    aom_path_text file = client_save(ho, "v.npy", AOM_FLOAT32, SHAPE(1, 5), (float[5]){9});
    check_said(scene_ctl(self, 1, "stream", "write", "../ho_out", file.text), "is a path");
    check_said(scene_ctl(self, 1, "stream", "read", "../ho_out", file.text), "is a path");
    check_said(scene_ctl(self, 1, "stream", "info", "../ho_out"), "is a path");
    check_said(scene_ctl(self, 1, "stream", "remove", "../ho_out"), "is a path");
    unsetenv("MILK_SHM_DIR");
    assert_int_equal(rmdir(inner.text), 0);
    operator_opens_and_closes(self, ho);
    bystander_end(self);
}

/* `configured` is the name as it stands between the configuration's quotes. */
static client *start_named(scene *self, const char *name, const char *configured)
{
    aom_error error;
    client *loop = scene_add(self, name, 5, 12);
    aom_path_text matrix = client_save(loop, "m.npy", AOM_FLOAT32, SHAPE(5, 12), loop->matrix);
    client plain = *loop;
    snprintf(loop->name, sizeof loop->name, "%s", configured);
    snprintf(loop->input, sizeof loop->input, "%s_in", configured);
    snprintf(loop->output, sizeof loop->output, "%s_out", configured);
    loop->matrix_file = matrix;
    snprintf(self->general, sizeof self->general, "state_dir = \"state\";");
    scene_configure(self);
    *loop = plain;
    assert_ok(rig_daemon_launch(&self->daemon, &error));
    scene_join(self, loop);
    return loop;
}

static void an_odd_name_stays_text_everywhere(void **state)
{
    scene *self = *state;
    client *loop = start_named(self, ODD, ODD_CONFIGURED);
    operator_opens_and_closes(self, loop);
    check_said(scene_ctl(self, 0, "status"), ODD_SHOWN "_in");
    check_said(scene_ctl(self, 0, "top"), ODD_SHOWN "_out");
    check_said(scene_ctl(self, 0, "--json", "status"), "%n\\u009B\\u2028\\u200F\\u00E9\"");
    check_said(scene_ctl(self, 0, "status", "--prometheus"),
               "{loop=\"'\\\"\\\\%n\\\\xc2\\\\x9b\\\\xe2\\\\x80\\\\xa8\\\\xe2\\\\x80\\\\x8f"
               "\xc3\xa9\",state=\"closed\"} 1\n");
    int line = dial(self);
    say(line, STATUS);
    hear(line, NULL);
    close(line);

    aom_path_text file = rig_scratch_file(&self->scratch, WILD ".fits");
    background_ctl(self, "record", ODD, file.text, "--frames", "3");
    for (int64_t deadline = aom_now() + PATIENCE; background_runs(self, deadline);)
        client_exchange(loop);
    check_said(background_end(self, 0), "?[2J?forged?.fits");
    fitsfile *table = written_open(file.text);
    assert_string_equal(written_text(table, "LOOP").text, "'\"\\%n??????????");
    assert_string_equal(written_text(table, "INPUT").text, "'\"\\%n??????????_in");
    written_close(table);

    aom_stream *flat = must_create(self->scratch.streams, ODD,
                                   (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(5)});
    assert_int_equal(aom_stream_write(flat, (float[5]){0}, NULL, NULL), 0);
    aom_stream_close(flat);
    check_said(scene_ctl(self, 0, "set", ODD, "offset", ("stream:" ODD)), ODD_SHOWN);
    client_exchange(loop);
    check_said(scene_ctl(self, 0, "status"), "from stream " ODD_SHOWN);
    check_said(scene_ctl(self, 0, "rollback", ODD), ODD_SHOWN);
    check_said(scene_ctl(self, 0, "open-loop", ODD), ODD_SHOWN);
    assert_int_equal(access(aom_path_format("%s.%s.open", self->daemon.socket.text, ODD).text, 0),
                     0);
    scene_stop(self);
    check_file(self->daemon.log.text, "loop \"" ODD_SHOWN "\": running from \"" ODD_SHOWN "_in\"");
    check_file(rig_scratch_file(&self->scratch, "state/" ODD "/changes.log").text, "stream:");
}

static void a_loop_whose_name_is_not_utf8_can_be_operated(void **state)
{
    scene *self = *state;
    client *loop = start_named(self, "h\xf6he", "h\\xf6he");
    operator_opens_and_closes(self, loop);
    check_said(scene_ctl(self, 0, "status", "h?he"), "h?he_in");
    check_said(scene_ctl(self, 0, "status", "--prometheus"), "{loop=\"h?he\"");
    check_file(self->daemon.log.text, "loop \"h?he\": closed");
}

static void what_a_client_or_a_file_says_forges_no_line(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    check_said(scene_ctl(self, 1, "status", WILD), "?[2J?forged?");
    check_said(scene_ctl(self, 1, "load-matrix", "ho", WILD), "?[2J?forged?");
    check_said(scene_ctl(self, 2, WILD), "?[2J?forged?");
    check_said(scene_ctl(self, 2, ("--" WILD)), "?[2J?forged?");
    int line = dial(self);
    say(line, "\xc2\x9b\n");
    hear(line, "not a JSON object");
    say(line, "{\"command\": \"measure-delay\", \"loop\": \"ho\", \"amplitude\": \"\\nforged\"}\n");
    hear(line, "amplitude");
    close(line);

    client_keys(ho, "reference = \"\\x1b[2J\\nforged\\x9b\";");
    scene_configure(self);
    check_said(scene_ctl(self, 1, "reload"), "?[2J?forged?");
    check_said(scene_ctl(self, 0, "status"), "?[2J?forged?");
    check_said(scene_ctl(self, 0, "top"), "?[2J?forged?");
    check_said(scene_ctl(self, 0, "--json", "status"), "\\u001B[2J\\nforged?");
    check_file(self->daemon.log.text, "?[2J?forged?");
    client_exchange(ho);
    bystander_end(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_configured_name_cannot_leave_its_folder),
        scene_test(a_client_cannot_name_a_path),
        scene_test(an_odd_name_stays_text_everywhere),
        scene_test(a_loop_whose_name_is_not_utf8_can_be_operated),
        scene_test(what_a_client_or_a_file_says_forges_no_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

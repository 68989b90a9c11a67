/* A configuration, which may include "part.conf" or itself, "main.conf". */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/config.h"
#include "fuzz/harness.h"
#include "loop/keys.h"

static void furnish(void)
{
    static const char part[] = "filter = { gain = 0.5;\n mult = \"stream:leak\"; };";
    fuzz_write(fuzz_path("part.conf").text, part, strlen(part));
}

/* An input must not get a file outside the scratch folder opened. */
static bool may_leave_folder(const char *data, size_t size)
{
    const char *end = data + size;
    for (const char *at = data; (at = memmem(at, (size_t)(end - at), "@include", 8));)
        for (; at < end && *at != '\n'; at++)
            if (*at == '/')
                return true;
    return false;
}

static size_t count_lines(const char *data, size_t size)
{
    size_t lines = 1;
    for (size_t i = 0; i < size; i++)
        lines += data[i] == '\n' || data[i] == '\r';
    return lines;
}

static int read_bytes(const char *data, size_t size, aom_config *config, aom_error *error)
{
    aom_path_text path = fuzz_path("main.conf");
    fuzz_write(path.text, data, size);
    *error = (aom_error){0};
    int code = aom_config_read(path.text, config, error);
    if (code == 0)
        return 0;
    require_refusal(code, error, ".conf:");
    require(!config->loop && config->loops == 0);
    size_t length = strlen(path.text);
    if (strncmp(error->message, path.text, length) == 0)
        require(strtoul(error->message + length + 1, NULL, 10) <= count_lines(data, size));
    return code;
}

static void require_same_loops(const aom_config *one, const aom_config *other)
{
    require(one->loops == other->loops);
    for (size_t i = 0; i < one->loops; i++)
        for (const aom_option *option = aom_loop_options; option->key; option++)
            if (!aom_option_equal(option, &one->loop[i], &other->loop[i]))
                fuzz_fail(__FILE__, __LINE__, "the key has the same value", option->key);
}

/* Clears *exact if a string may have lost a byte on its way into JSON. */
static void print_value(FILE *out, const json_t *value, bool *exact)
{
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i == 0 ? "[" : ", ", out);
            print_value(out, json_array_get(value, i), exact);
        }
        fputc(']', out);
    } else if (json_is_string(value)) {
        *exact &= !strchr(json_string_value(value), '?');
        fputc('"', out);
        for (const char *at = json_string_value(value); *at; at++)
            fprintf(out, "\\x%02x", (unsigned char)*at);
        fputc('"', out);
    } else if (json_is_number(value)) {
        fprintf(out, "%.17e", json_number_value(value));
    } else {
        fputs(json_is_true(value) ? "true" : "false", out);
    }
}

static void print_loop(FILE *out, const aom_loop_settings *loop, bool *exact)
{
    char group[32] = "";
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        if (!loop->origins[option - aom_loop_options].text[0])
            continue;
        const char *dot = strchr(option->key, '.');
        if (!aom_option_in_group(option, group)) {
            fputs(*group ? "};\n" : "", out);
            snprintf(group, sizeof group, "%.*s", dot ? (int)(dot - option->key) : 0, option->key);
            fprintf(out, "%s%s", group, dot ? " = {\n" : "");
        }
        json_t *value = aom_option_written(option, loop);
        fprintf(out, "%s = ", dot ? dot + 1 : option->key);
        print_value(out, value, exact);
        fputs(";\n", out);
        json_decref(value);
    }
    fputs(*group ? "};\n" : "", out);
}

static void check_round_trip(const aom_config *config)
{
    fuzz_bytes text;
    bool exact = true;
    FILE *out = open_memstream(&text.data, &text.size);
    for (size_t i = 0; i < config->loops; i++) {
        fputs(i == 0 ? "loops = ({\n" : "}, {\n", out);
        print_loop(out, &config->loop[i], &exact);
    }
    require(fputs("});\n", out) >= 0 && fclose(out) == 0);
    aom_error error;
    aom_config again;
    if (exact) {
        require_ok(read_bytes(text.data, text.size, &again, &error));
        require_same_loops(config, &again);
        aom_config_free(&again);
    }
    free(text.data);
}

static bool attempt(const char *data, size_t size)
{
    if (may_leave_folder(data, size))
        return false;
    aom_error error, other_error;
    aom_config config, other;
    int code = read_bytes(data, size, &config, &error);
    /* Unless it is no text at all, Windows's form gives the same, to the line of an error. */
    fuzz_bytes windows = fuzz_as_windows(data, size);
    read_bytes(windows.data, windows.size, &other, &other_error);
    require(code == 0 ? other.loops > 0
                      : strstr(error.message, "UTF-16") ||
                            strcmp(error.message, other_error.message) == 0);
    require_same_loops(&config, &other);
    if (code == 0)
        check_round_trip(&config);
    aom_config_free(&config);
    aom_config_free(&other);
    free(windows.data);
    return code == 0;
}

/* The examples, less any folder of streams, which this host need not have. */
static void sow_examples(fuzz_bed *bed)
{
    glob_t found;
    require(glob("conf/*.conf", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        fuzz_bytes text = fuzz_read(found.gl_pathv[i]), bare;
        FILE *out = open_memstream(&bare.data, &bare.size);
        char *rest = text.data;
        /* Changes to a comment would be wasted. */
        for (const char *line; (line = strtok_r(rest, "\n", &rest));)
            if (!strstr(line, "shm_dir") && line[strspn(line, " ")] != '#')
                fprintf(out, "%.*s\n", (int)strcspn(line, "#"), line);
        require(fclose(out) == 0);
        fuzz_sow(bed, bare.data, bare.size);
        free(text.data);
        free(bare.data);
    }
    globfree(&found);
}

static void sow(fuzz_bed *bed)
{
    sow_examples(bed);
    fuzz_sow_texts(
        bed, (const char *[]){
                 "loops:({name=\"a\",input=\"i\\\"\" \"n\",output=\"o\",matrix=\"m\", /* */ // \n"
                 "@include \"part.conf\"\nalpha=5000000000;dark=0x10L;weights=[1,.5];\r"
                 "devices=[\"cpu\",\"cpu\"];clip={min=-1e0};trip={clipped=1}})",
                 NULL});
    fuzz_sow_words(bed,
                   (const char *[]){"@include \"main.conf\"\n", "/*", "*/", "((((((((", "\\x00",
                                    "0xFFFFFFFFF", "1e999", "99999999999999999999L", "= 1;",
                                    "= true;", "= {};", "_sync", "shm_dir", "state_dir", NULL});
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        const char *dot = strchr(option->key, '.');
        fuzz_sow_words(
            bed,
            (const char *[]){aom_path_format("%s = 1;", dot ? dot + 1 : option->key).text, NULL});
        if (option->choices)
            fuzz_sow_words(bed, option->choices);
    }
}

const fuzz_target target = {
    .most_bytes = 2048, .brief_runs = 5000, .furnish = furnish, .sow = sow, .attempt = attempt};

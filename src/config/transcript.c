#include "config/transcript.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "config/file.h"

#define DIGITS "0123456789"
#define WORD DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_*.+-"

typedef struct scribe {
    aom_transcript *transcript;
    const char *folder;
    FILE *out;
    unsigned line; /* of the transcript */
    size_t allowance, keys, includes, files_open, depth;
    struct {
        char bracket;
        unsigned line;
    } open[AOM_MAX_CONFIG_DEPTH];
} scribe;

aom_origin aom_transcript_origin(const aom_transcript *transcript, unsigned line)
{
    const aom_passage *passage = &transcript->passage[transcript->passages - 1];
    line = line > 0 ? line : 1;
    while (passage->start > line)
        passage--;
    aom_origin origin;
    /* Of a path that is too long, the end says more. */
    size_t length = strlen(passage->path), most = sizeof origin.text - 16;
    snprintf(origin.text, sizeof origin.text, "%s%.*s:%u", length > most ? "..." : "", (int)most,
             passage->path + (length > most ? length - most : 0),
             passage->line + line - passage->start);
    return origin;
}

static aom_origin here(const scribe *self)
{
    return aom_transcript_origin(self->transcript, self->line);
}

static int begin_passage(scribe *self, const char *path, unsigned line, aom_error *error)
{
    char *copy = strdup(path);
    if (!copy)
        return aom_fail_memory(error);
    self->transcript->passage[self->transcript->passages++] = (aom_passage){self->line, line, copy};
    return 0;
}

static void copy(scribe *self, const char **at, size_t length)
{
    for (; length > 0; length--, ++*at) {
        fputc(**at, self->out);
        self->line += **at == '\n';
    }
}

static int refuse_unclosed(const scribe *self, unsigned line, const char *what, aom_error *error)
{
    return aom_fail(error, EINVAL,
                    "%s: this %s is never closed; close it, unless the file is truncated",
                    aom_transcript_origin(self->transcript, line).text, what);
}

static int copy_string(scribe *self, const char **at, aom_error *error)
{
    const char *end = *at + 1;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return refuse_unclosed(self, self->line, "quotation mark", error);
    copy(self, at, (size_t)(end + 1 - *at));
    return 0;
}

/* A whole number that may not fit 32 bits becomes a real one, which every key takes as well. */
static int copy_word(scribe *self, const char **at, aom_error *error)
{
    size_t length = strspn(*at, WORD), sign = **at == '-' || **at == '+';
    const char *digits = *at + sign;
    /* libconfig would take it for zero. */
    if (digits[0] == '.' && (digits[1] < '0' || digits[1] > '9'))
        return aom_fail(error, EINVAL, "%s: syntax error: a number has no digit", here(self).text);
    bool decimal = strspn(digits, DIGITS) == length - sign;
    bool hexadecimal = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    copy(self, at, length);
    if (length >= 10 && (decimal || (hexadecimal && (*at)[-1] != 'L')))
        fputs(decimal ? ".0" : "L", self->out);
    return 0;
}

/* Square brackets become round ones, within which whole and real numbers may be mixed. */
static int copy_bracket(scribe *self, const char **at, aom_error *error)
{
    static const char opening[] = "([{", closing[] = ")]}";
    char bracket = *(*at)++;
    const char *closes = strchr(closing, bracket);
    if (!closes && self->depth == AOM_MAX_CONFIG_DEPTH)
        return aom_fail(error, EFBIG, "%s: brackets are nested deeper than the limit of %d",
                        here(self).text, AOM_MAX_CONFIG_DEPTH);
    if (closes && self->depth == 0)
        return aom_fail(error, EINVAL, "%s: syntax error: `%c` closes nothing", here(self).text,
                        bracket);
    size_t level = closes ? --self->depth : self->depth++;
    if (!closes) {
        self->open[level].bracket = bracket;
        self->open[level].line = self->line;
    } else if (self->open[level].bracket != opening[closes - closing]) {
        return aom_fail(error, EINVAL, "%s: syntax error: `%c` does not close the `%c` at %s",
                        here(self).text, bracket, self->open[level].bracket,
                        aom_transcript_origin(self->transcript, self->open[level].line).text);
    }
    fputc(bracket == '[' ? '(' : bracket == ']' ? ')' : bracket, self->out);
    return 0;
}

static int copy_token(scribe *self, const char **at, aom_error *error)
{
    unsigned char first = (unsigned char)**at;
    if (first == '"')
        return copy_string(self, at, error);
    if (strchr("([{}])", first))
        return copy_bracket(self, at, error);
    if (first > '~')
        return aom_fail(error, EINVAL,
                        "%s: a character that is not ASCII (byte 0x%02x) stands outside quotes; "
                        "retype any curly quote, dash or non-breaking space on this line",
                        here(self).text, first);
    if (first < ' ' && !strchr("\t\n\f", first))
        return aom_fail(error, EINVAL, "%s: remove the control character 0x%02x from this line",
                        here(self).text, first);
    if ((first == '=' || first == ':') && ++self->keys > AOM_MAX_CONFIG_KEYS)
        return aom_fail(error, EFBIG, "%s: there are more keys than the limit of %d",
                        here(self).text, AOM_MAX_CONFIG_KEYS);
    if (strncmp(*at, "/*", 2) == 0) {
        const char *end = strstr(*at + 2, "*/");
        if (!end)
            return refuse_unclosed(self, self->line, "comment", error);
        copy(self, at, (size_t)(end + 2 - *at));
    } else if (first == '#' || strncmp(*at, "//", 2) == 0) {
        copy(self, at, strcspn(*at, "\n"));
    } else if (strchr(WORD, first)) {
        return copy_word(self, at, error);
    } else {
        copy(self, at, 1);
    }
    return 0;
}

static int copy_file(scribe *self, const char *path, aom_error *error);

static int include(scribe *self, const char **at, aom_error *error)
{
    const char *name = *at + strlen("@include");
    name += strspn(name, " \t");
    size_t length = *name == '"' ? strcspn(++name, "\"\n") : 0;
    aom_origin origin = here(self);
    if (length == 0 || name[length] != '"')
        return aom_fail(error, EINVAL, "%s: syntax error: write @include \"FILE\"", origin.text);
    if (self->files_open == AOM_MAX_CONFIG_DEPTH || ++self->includes > AOM_MAX_CONFIG_INCLUDES)
        return aom_fail(error, EFBIG,
                        "%s: the limit is %d included files, %d deep; does one include itself?",
                        origin.text, AOM_MAX_CONFIG_INCLUDES, AOM_MAX_CONFIG_DEPTH);
    *at = name + length + 1;
    aom_passage outer = self->transcript->passage[self->transcript->passages - 1];
    unsigned line = outer.line + self->line - outer.start;
    aom_path_text path =
        aom_path_format("%s%.*s", *name == '/' ? "" : self->folder, (int)length, name);
    /* A line of the transcript belongs to one file. */
    copy(self, &(const char *){"\n"}, 1);
    int code = copy_file(self, path.text, error);
    if (code != 0)
        return self->files_open > 1 ? code : aom_fail_within(error, code, "%s", origin.text);
    return begin_passage(self, outer.path, line, error);
}

static int copy_file(scribe *self, const char *path, aom_error *error)
{
    char *text = NULL;
    int code = aom_config_file_read(path, &self->allowance, &text, error);
    if (code == 0)
        code = begin_passage(self, path, 1, error);
    self->files_open++;
    for (const char *at = text; code == 0 && *at;)
        code = *at == '@' && strncmp(at, "@include", strlen("@include")) == 0
                   ? include(self, &at, error)
                   : copy_token(self, &at, error);
    self->files_open--;
    free(text);
    return code;
}

int aom_transcript_read(aom_transcript *transcript, const char *path, const char *folder,
                        aom_error *error)
{
    *transcript = (aom_transcript){0};
    size_t size;
    scribe self = {transcript, folder, open_memstream(&transcript->text, &size), .line = 1,
                   .allowance = AOM_MAX_CONFIG_BYTES};
    if (!self.out)
        return aom_fail_memory(error);
    int code = copy_file(&self, path, error);
    bool lost = ferror(self.out);
    if ((fclose(self.out) != 0 || lost) && code == 0)
        return aom_fail_memory(error);
    if (code == 0 && self.depth > 0)
        return refuse_unclosed(&self, self.open[self.depth - 1].line, "bracket", error);
    return code;
}

void aom_transcript_free(aom_transcript *transcript)
{
    for (size_t i = 0; i < transcript->passages; i++)
        free(transcript->passage[i].path);
    free(transcript->text);
    *transcript = (aom_transcript){0};
}

#include <string.h>

#include "array/bytes.h"
#include "array/npy.h"
#include "base/error.h"

static const char *const codes[] = {
    [AOM_UINT8] = "u1",   [AOM_INT8] = "i1",    [AOM_UINT16] = "u2",  [AOM_INT16] = "i2",
    [AOM_UINT32] = "u4",  [AOM_INT32] = "i4",   [AOM_UINT64] = "u8",  [AOM_INT64] = "i8",
    [AOM_FLOAT32] = "f4", [AOM_FLOAT64] = "f8", [AOM_FLOAT16] = "f2",
};

const char *aom_npy_code(aom_type type)
{
    return codes[type];
}

typedef struct cursor {
    const char *at, *end;
} cursor;

typedef struct word {
    char text[32];
} word;

static void skip_blanks(cursor *in)
{
    while (in->at < in->end && *in->at && strchr(" \t\r\n", *in->at))
        in->at++;
}

static bool take(cursor *in, const char *token)
{
    skip_blanks(in);
    size_t length = strlen(token);
    if ((size_t)(in->end - in->at) < length || memcmp(in->at, token, length) != 0)
        return false;
    in->at += length;
    return true;
}

/* Only printable ASCII, since it may be quoted in a message. */
static bool take_string(cursor *in, word *out)
{
    if (!take(in, "'") && !take(in, "\""))
        return false;
    char quote = in->at[-1];
    *out = (word){""};
    for (size_t length = 0; in->at < in->end && length < sizeof out->text; length++) {
        char c = *in->at++;
        if (c == quote || c < ' ' || c > '~')
            return c == quote;
        out->text[length] = c;
    }
    return false;
}

static bool take_length(cursor *in, size_t *length)
{
    skip_blanks(in);
    const char *start = in->at;
    for (*length = 0; in->at < in->end && *in->at >= '0' && *in->at <= '9'; in->at++)
        if (__builtin_mul_overflow(*length, 10, length) ||
            __builtin_add_overflow(*length, *in->at - '0', length))
            return false;
    if (in->at == start)
        return false;
    take(in, "L"); /* Python 2's long integers */
    return true;
}

static int damaged(aom_error *error, const char *why)
{
    return aom_fail(error, EINVAL, "the .npy header is damaged: %s", why);
}

static const char *unusable_kind(const char *code)
{
    switch (code[0]) {
    case 'c':
        return "complex numbers";
    case 'O':
        return "Python objects";
    case 'V':
        return "structured records";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or times";
    case 'f':
        return "long doubles, whose layout depends on the machine";
    default:
        return "an unknown type";
    }
}

static int parse_type(cursor *in, aom_npy_header *header, aom_error *error)
{
    static const char remedy[] = "save a real array, as with .astype(numpy.float32)";
    if (take(in, "[") || take(in, "("))
        return aom_fail(error, EINVAL, "holds structured records; %s", remedy);
    word descr;
    if (!take_string(in, &descr) || !descr.text[0])
        return damaged(error, "'descr' is not a type");
    const char *code = descr.text + (strchr("<>|=", descr.text[0]) ? 1 : 0);
    header->swapped = descr.text[0] == (AOM_LITTLE_ENDIAN ? '>' : '<');
    header->boolean = strcmp(code, "b1") == 0;
    for (size_t type = 0; type < sizeof codes / sizeof codes[0]; type++)
        if (codes[type] && strcmp(header->boolean ? "u1" : code, codes[type]) == 0) {
            header->type = (aom_type)type;
            return 0;
        }
    return aom_fail(error, EINVAL, "holds %s ('%s'); %s", unusable_kind(code), descr.text, remedy);
}

static int parse_order(cursor *in, aom_npy_header *header, aom_error *error)
{
    header->fortran = take(in, "True");
    if (!header->fortran && !take(in, "False"))
        return damaged(error, "'fortran_order' is neither True nor False");
    return 0;
}

static int parse_shape(cursor *in, aom_npy_header *header, aom_error *error)
{
    aom_shape *shape = &header->shape;
    if (!take(in, "("))
        return damaged(error, "'shape' is not a tuple");
    for (bool separated = true; !take(in, ")"); separated = take(in, ",")) {
        size_t length;
        if (!separated || !take_length(in, &length))
            return damaged(error, "'shape' is not a tuple of lengths");
        if (shape->axes == AOM_MAX_AXES)
            return aom_fail(error, EINVAL, "the array has more than the limit of %d axes",
                            AOM_MAX_AXES);
        shape->length[shape->axes++] = length;
    }
    if (shape->axes == 0)
        *shape = (aom_shape){1, {1}};
    return 0;
}

static const struct {
    const char *key;
    int (*parse)(cursor *in, aom_npy_header *header, aom_error *error);
} fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};

enum {
    FIELDS = sizeof fields / sizeof fields[0]
};

int aom_npy_parse(const char *text, size_t size, aom_npy_header *header, aom_error *error)
{
    *header = (aom_npy_header){0};
    cursor in = {text, text + size};
    unsigned seen = 0;
    if (!take(&in, "{"))
        return damaged(error, "it is not a dictionary");
    for (bool separated = true; !take(&in, "}"); separated = take(&in, ",")) {
        word key;
        if (!separated || !take_string(&in, &key) || !take(&in, ":"))
            return damaged(error, "it is not a dictionary");
        size_t field = 0;
        while (field < FIELDS && strcmp(key.text, fields[field].key) != 0)
            field++;
        if (field == FIELDS || seen & 1U << field)
            return damaged(error, "a key is unknown or repeated");
        seen |= 1U << field;
        int code = fields[field].parse(&in, header, error);
        if (code)
            return code;
    }
    if (seen != (1U << FIELDS) - 1)
        return damaged(error, "'descr', 'fortran_order' or 'shape' is missing");
    skip_blanks(&in);
    return in.at == in.end ? 0 : damaged(error, "text follows the dictionary");
}

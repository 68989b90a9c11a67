#include "array/text_number.h"

#include <math.h>
#include <stdlib.h>

#include "array/limits.h"

static size_t take_digits(aom_span *text)
{
    const char *start = text->at;
    while (text->at < text->end && aom_is_digit(*text->at))
        text->at++;
    return (size_t)(text->at - start);
}

/* The next character if it is one of the two, otherwise 0. */
static char take_either(aom_span *text, char one, char other)
{
    if (text->at == text->end || (*text->at != one && *text->at != other))
        return '\0';
    return *text->at++;
}

bool aom_numeral_scan(aom_span text, aom_numeral *numeral)
{
    *numeral = (aom_numeral){0};
    if (aom_span_length(text) > AOM_MAX_TEXT_NUMBER)
        return false;
    bool negative = take_either(&text, '+', '-') == '-';
    aom_span magnitude = text;
    size_t before = take_digits(&text);
    char mark = take_either(&text, '.', ',');
    size_t after = take_digits(&text);
    if (before + after == 0)
        return aom_span_is(magnitude, "nan") || aom_span_is(magnitude, "inf") ||
               aom_span_is(magnitude, "infinity");
    /* Fortran writes D in a double's exponent. */
    bool exponent = take_either(&text, 'e', 'E') || take_either(&text, 'd', 'D');
    if (exponent)
        take_either(&text, '+', '-');
    if ((exponent && take_digits(&text) == 0) || (mark == ',' && after == 0))
        return false;
    bool zero_first = *magnitude.at == '0';
    *numeral = (aom_numeral){
        .mark = mark,
        .whole = !mark && !exponent,
        .padded = !mark && zero_first && (before > 1 || negative),
        .grouped = !exponent && !zero_first && before >= 1 && before <= 3 && after == 3,
    };
    return text.at == text.end;
}

bool aom_numeral_value(aom_span text, locale_t plain, double *value)
{
    char copy[AOM_MAX_TEXT_NUMBER + 1];
    size_t length = aom_span_length(text);
    for (size_t i = 0; i < length; i++) {
        char c = text.at[i];
        copy[i] = (char)(c == ',' ? '.' : c == 'd' || c == 'D' ? 'e' : c);
    }
    copy[length] = '\0';
    *value = strtod_l(copy, NULL, plain);
    return !isinf(*value) || text.end[-1] > '9';
}

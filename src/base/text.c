#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* Controls, surrogates, line separators, and the marks that reorder text. */
static bool is_printable(uint32_t point)
{
    static const uint32_t banned[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2066, 0x2069}, {0xd800, 0xdfff}, {0x110000, UINT32_MAX},
    };
    for (size_t i = 0; i < sizeof banned / sizeof banned[0]; i++)
        if (point >= banned[i][0] && point <= banned[i][1])
            return false;
    return true;
}

size_t aom_text_printable(const char *start)
{
    const unsigned char *text = (const unsigned char *)start;
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return is_printable(text[0]) ? 1 : 0;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t point = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    return point >= least[length] && is_printable(point) ? length : 0;
}

void aom_text_defuse(char *text)
{
    while (*text) {
        size_t length = aom_text_printable(text);
        if (length == 0)
            *text++ = '?';
        text += length;
    }
}

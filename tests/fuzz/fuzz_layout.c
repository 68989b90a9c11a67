/* Layouts of arrays. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/visibility.h>

#include "fuzz/harness.h"

static bool load(const char *data, size_t size, aom_antennas *antennas)
{
    aom_error error = {0};
    aom_path_text path = fuzz_path("layout.txt");
    fuzz_write(path.text, data, size);
    int code = aom_antennas_load(path.text, antennas, &error);
    if (code != 0)
        require_refusal(code, &error, path.text);
    require((code == 0) == (antennas->count > 0));
    return code == 0;
}

static void check_antennas(const aom_antennas *antennas)
{
    for (const aom_antenna *each = antennas->at; each < antennas->at + antennas->count; each++) {
        require(isfinite(each->east) && isfinite(each->north) && isfinite(each->height));
        require(*each->name && memchr(each->name, 0, sizeof each->name));
        for (const char *at = each->name; *at; at++)
            require((unsigned char)*at >= ' ');
        for (const aom_antenna *other = antennas->at; other < each; other++)
            require(strcmp(other->name, each->name) != 0);
    }
}

/* This knows nothing of titles or headers: a line of three plain numbers is never passed over. */
static size_t count_plain_rows(char *text)
{
    size_t count = 0;
    for (char *line; (line = strtok_r(text, "\r\n", &text));) {
        size_t numbers = 0;
        bool plain = !line[strspn(line, "0123456789.- ")];
        for (char *word, *end; plain && (word = strtok_r(line, " ", &line)); numbers++) {
            (void)strtod(word, &end);
            plain = !*end;
        }
        count += plain && numbers >= 3;
    }
    return count;
}

static bool attempt(const char *data, size_t size)
{
    aom_antennas antennas, again;
    if (size > 0 && *data == '\x1f') /* gzip, which another target has */
        return false;
    if (!load(data, size, &antennas))
        return false;
    check_antennas(&antennas);
    fuzz_bytes windows = fuzz_as_windows(data, size);
    require(load(windows.data, windows.size, &again) && again.count == antennas.count);
    require(memcmp(again.at, antennas.at, again.count * sizeof *again.at) == 0);
    require(count_plain_rows(windows.data + 3) <= antennas.count);
    free(windows.data);
    aom_antennas_free(&again);
    aom_antennas_free(&antennas);
    return true;
}

static void sow(fuzz_bed *bed)
{
    static const char *const texts[] = {
        "1.5 -2 0.25\n10 20 0\n3 4 5\n",
        "The array\n# surveyed\nUT1 1.5 -2 0.25 # first\nUT2 10 20 0\n",
        "id,north,east,height,name\n4,-2,1.5,0.25,E1\n9,20,10,0,\"N 1\"\n",
        "Height (m)  East (km)  North [cm]\n0.25 0.0015 -200\n",
        "east\tnorth\tup\nm\tm\tmm\n-----\n1.5\t-2\t250\n",
        "| Y | X | Z |\n|---|---|---|\n| -2 | 1.5 | 0.25 |\n",
        "0;1,5;-2;0,25\n1;10;20;0\n",
        "# east, north and height, in metres\nE1: 1.5, -2, 0.25\n",
        ",,1.5,-2,0.25\n,,10,20,0\n",
        NULL};
    static const char *const words[] = {"east",   "north",  "height", "name", "id",    "lat",
                                        "(km)",   "deg",    "total",  "nan",  "1e308", "6.37e6",
                                        "\u2212", "\u00a0", "//",     "```",  "sep=;", NULL};
    fuzz_sow_texts(bed, texts);
    fuzz_sow_words(bed, words);
}

const fuzz_target target = {.most_bytes = 1200, .brief_runs = 4000, .sow = sow, .attempt = attempt};

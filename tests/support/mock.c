#include "support/mock.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/path.h"

test_path mock_path(const char *name)
{
    char program[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", program));
    test_path path = path_in(path_in(dirname(dirname(program)), "mock").text, name);
    if (access(path.text, R_OK) != 0)
        fail_because("%s has not been built", path.text);
    return path;
}

void mock_preload(const char *const *names)
{
    aom_path_text list = {""};
    for (; *names; names++)
        list = aom_path_format("%s %s", list.text,
                               mock_path(aom_path_format("lib%s.so.1", *names).text).text);
    /* AddressSanitizer objects to any library that is loaded before its own. */
    const char *options = getenv("ASAN_OPTIONS"), *leave = "verify_asan_link_order=0";
    if (!options || !strstr(options, leave))
        setenv("ASAN_OPTIONS", aom_path_format("%s:%s", options ? options : "", leave).text, 1);
    setenv("LD_PRELOAD", list.text, 1);
}

card_panel *mock_card(const rig_scratch *scratch, const card_panel *panel)
{
    aom_path_text path = rig_scratch_file(scratch, "card");
    write_file(path.text, panel, sizeof *panel);
    setenv("MOCK_CARD", path.text, 1);
    int fd = open(path.text, O_RDWR | O_CLOEXEC);
    card_panel *card = mmap(NULL, sizeof *panel, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    assert_true(card != MAP_FAILED);
    return card;
}

#include "support/mock.h"

#include <libgen.h>
#include <unistd.h>

test_path mock_path(const char *name)
{
    char program[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", program));
    test_path path = path_in(path_in(dirname(dirname(program)), "mock").text, name);
    if (access(path.text, R_OK) != 0)
        fail_because("%s has not been built", path.text);
    return path;
}

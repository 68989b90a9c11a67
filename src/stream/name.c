/* From a stream's name to its file. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

static bool is_directory(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *aom_stream_directory(void)
{
    const char *chosen = getenv("MILK_SHM_DIR");
    if (is_directory(chosen))
        return chosen;
    return is_directory("/milk/shm") ? "/milk/shm" : "/tmp";
}

int aom_stream_check_name(const char *name, aom_error *error)
{
    if (!name || name[0] == '\0')
        return aom_fail(error, EINVAL, "a stream name cannot be empty");
    /* First, so that the later messages can quote the name. */
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (*c < ' ' || *c == 0x7f)
            return aom_fail(error, EINVAL, "a stream name cannot hold the control character 0x%02x",
                            *c);
    if (strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return aom_fail(error, EINVAL,
                        "stream name \"%.200s\" is a path; give the name alone, and the folder in "
                        "MILK_SHM_DIR or shm_dir",
                        name);
    if (strlen(name) > MILK_NAME_MAX)
        return aom_fail(error, EINVAL, "stream name \"%.40s...\" has %zu bytes; the limit is %d",
                        name, strlen(name), MILK_NAME_MAX);
    return 0;
}

int aom_stream_path(const char **directory, const char *name, char path[PATH_MAX], aom_error *error)
{
    int code = aom_stream_check_name(name, error);
    if (code != 0)
        return code;
    if (!*directory)
        *directory = aom_stream_directory();
    if (**directory == '\0')
        return aom_fail(error, EINVAL, "stream \"%s\": the name of its folder is empty", name);
    if (snprintf(path, PATH_MAX, "%s/%s" MILK_SUFFIX, *directory, name) >= PATH_MAX)
        return aom_fail(error, ENAMETOOLONG, "stream \"%s\": its folder's path is too long", name);
    return 0;
}

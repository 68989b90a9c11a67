#include "rig/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "array/save.h"

char *rig_read_descriptor(int fd)
{
    char *text = NULL;
    size_t used = 0;
    for (;;) {
        size_t room = used + 4096;
        char *larger = realloc(text, used + room + 1);
        if (!larger)
            break;
        text = larger;
        ssize_t got = pread(fd, text + used, room, (off_t)used);
        if (got < 0)
            break;
        used += (size_t)got;
        text[used] = '\0';
        if (got == 0)
            return text;
    }
    free(text);
    return NULL;
}

char *rig_read_text(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *text = rig_read_descriptor(fd);
    close(fd);
    return text;
}

int rig_write_npy(const char *path, const aom_array *array, aom_error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return aom_fail_system(error, errno, "cannot create %s", path);
    int code = aom_array_write_npy(fd, array, error);
    if (close(fd) != 0 && code == 0)
        code = aom_fail_system(error, errno, "cannot write");
    return code != 0 ? aom_fail_within(error, code, "%s", path) : 0;
}

int rig_write_floats(const char *path, const float *values, size_t rows, size_t columns,
                     aom_error *error)
{
    aom_shape shape = rows > 0 ? (aom_shape){2, {rows, columns}} : (aom_shape){1, {columns}};
    return rig_write_npy(path, &(aom_array){AOM_FLOAT32, shape, (void *)values}, error);
}

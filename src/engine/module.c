#include "engine/module.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <aomatmul/version.h>

aom_path_text aom_module_find(const char *owner, const char *file)
{
    /* Two from the library and two from a program, as mk/install.mk lays them out. */
    static const char *const folders[] = {"", "aomatmul/", "../lib/", "../lib/aomatmul/"};
    const char *slash = strrchr(owner, '/');
    for (size_t i = 0; slash && i < sizeof folders / sizeof *folders; i++) {
        aom_path_text path =
            aom_path_format("%.*s/%s%s", (int)(slash - owner), owner, folders[i], file);
        if (access(path.text, F_OK) == 0)
            return path;
    }
    return (aom_path_text){""};
}

/* The file that holds this code, or empty. dladdr and $ORIGIN know a library only by the name under
 * which it was loaded, which may be a link in another folder. */
static aom_path_text own_file(void)
{
    uintptr_t here = (uintptr_t)own_file;
    aom_path_text path = {""};
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    for (size_t room = 0; maps && !*path.text && getline(&line, &room, maps) > 0;) {
        char *rest = NULL, *name = strchr(line, '/');
        if (name && strtoull(line, &rest, 16) <= here && here < strtoull(rest + 1, NULL, 16))
            path = aom_path_format("%.*s", (int)strcspn(name, "\n"), name);
    }
    free(line);
    if (maps)
        fclose(maps);
    return path;
}

/* One that is loaded already, then this installation's own, and then any that the loader finds. */
static void *open_module(const char *file, int flags)
{
    void *module = dlopen(file, flags | RTLD_NOLOAD);
    if (module)
        return module;
    aom_path_text path = aom_module_find(own_file().text, file);
    return dlopen(*path.text ? path.text : file, flags);
}

static int find_table(void *module, const char *file, const char *symbol, const void **table,
                      aom_error *error)
{
    const char *const *version = dlsym(module, symbol);
    if (!version || strcmp(*version, AOM_VERSION) != 0)
        return aom_fail(error, ENODEV, "%s is not from version " AOM_VERSION, file);
    *table = version;
    return 0;
}

int aom_module_load(const char *file, const char *symbol, void **module, const void **table,
                    aom_error *error)
{
    /* Asked first, because the module brings half a gigabyte of cuBLAS with it. */
    if (!dlopen("libcuda.so.1", RTLD_LAZY))
        return aom_fail(error, ENODEV, "this host has no NVIDIA driver (libcuda.so.1)");
    *module = open_module(file, RTLD_NOW);
    if (!*module)
        return aom_fail(error, ENODEV,
                        "the CUDA module, which is built only where nvcc is installed, "
                        "cannot be loaded: %s",
                        dlerror());
    return find_table(*module, file, symbol, table, error);
}

int aom_module_load_mpi(const char *symbol, const void **table, aom_error *error)
{
    /* Open MPI's own plugins may expect its symbols to be global. */
    void *module = open_module(AOM_MPI_MODULE, RTLD_NOW | RTLD_GLOBAL);
    if (!module)
        return aom_fail(error, ENODEV,
                        "the MPI module, which is built only where libopenmpi-dev is installed, "
                        "cannot be loaded: %s",
                        dlerror());
    return find_table(module, AOM_MPI_MODULE, symbol, table, error);
}

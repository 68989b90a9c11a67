#include "engine/module.h"

#include <dlfcn.h>
#include <string.h>

#include <aomatmul/version.h>

int aom_module_load(const char *file, const char *symbol, void **module, const void **table,
                    aom_error *error)
{
    /* Asked first, because the module brings half a gigabyte of cuBLAS with it. */
    if (!dlopen("libcuda.so.1", RTLD_LAZY))
        return aom_fail(error, ENODEV, "this host has no NVIDIA driver (libcuda.so.1)");
    *module = dlopen(file, RTLD_NOW);
    if (!*module)
        return aom_fail(error, ENODEV,
                        "the CUDA module, which is built only where nvcc is installed, "
                        "cannot be loaded: %s",
                        dlerror());
    const char *const *version = dlsym(*module, symbol);
    if (!version || strcmp(*version, AOM_VERSION) != 0)
        return aom_fail(error, ENODEV, "%s is not from version " AOM_VERSION, file);
    *table = version;
    return 0;
}

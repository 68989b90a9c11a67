/* Loading a CUDA module. */
#ifndef AOM_ENGINE_MODULE_H
#define AOM_ENGINE_MODULE_H

#include "base/error.h"

/* `symbol` names a table whose first member is the module's version, which must be ours. Nothing
 * is ever unloaded: the driver keeps threads of its own. */
int aom_module_load(const char *file, const char *symbol, void **module, const void **table,
                    aom_error *error);

#endif

/* Loading the CUDA modules, and the MPI module. */
#ifndef AOM_ENGINE_MODULE_H
#define AOM_ENGINE_MODULE_H

#include "base/error.h"
#include "base/path.h"

/* The module `file` of the installation that holds `owner`, the real path of a program or of the
 * library. Empty if it has none. */
aom_path_text aom_module_find(const char *owner, const char *file);

/* `symbol` names a table whose first member is the module's version, which must be ours. Nothing
 * is ever unloaded: the driver keeps threads of its own. */
int aom_module_load(const char *file, const char *symbol, void **module, const void **table,
                    aom_error *error);

#define AOM_MPI_MODULE "libaomatmul-mpi.so"
int aom_module_load_mpi(const char *symbol, const void **table, aom_error *error);

#endif

#ifndef AOMATMUL_VERSION_H
#define AOMATMUL_VERSION_H

#include "error.h"

#define AOM_VERSION "0.1.0"

/* The AOM_VERSION of the library that is loaded. */
AOM_API const char *aom_version(void);

#endif

#ifndef AOMATMUL_VERSION_H
#define AOMATMUL_VERSION_H

#define AOM_VERSION "0.1.0"

#endif

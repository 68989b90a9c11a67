/* libaomatmul: streams, arrays, the multiplier and the control client. */
#ifndef AOMATMUL_H
#define AOMATMUL_H

#include "array.h"
#include "control.h"
#include "error.h"
#include "multiplier.h"
#include "stream.h"
#include "sync.h"
#include "version.h"

#endif

/* libaomatmul: streams, arrays, the multiplier, the control client and the matrix builder. */
#ifndef AOMATMUL_H
#define AOMATMUL_H

#include "array.h"
#include "cg.h"
#include "compute.h"
#include "control.h"
#include "covariance.h"
#include "error.h"
#include "invert.h"
#include "lattice.h"
#include "mmse.h"
#include "multiplier.h"
#include "stream.h"
#include "sync.h"
#include "telescope.h"
#include "version.h"

#endif

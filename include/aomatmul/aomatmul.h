/* All of libaomatmul. */
#ifndef AOMATMUL_H
#define AOMATMUL_H

#include "array.h"
#include "cg.h"
#include "compute.h"
#include "control.h"
#include "covariance.h"
#include "error.h"
#include "gains.h"
#include "invert.h"
#include "lattice.h"
#include "mmse.h"
#include "multiplier.h"
#include "ranks.h"
#include "simulate.h"
#include "sky.h"
#include "solve.h"
#include "stream.h"
#include "sync.h"
#include "telescope.h"
#include "track.h"
#include "uvfits.h"
#include "version.h"
#include "visibility.h"

#endif

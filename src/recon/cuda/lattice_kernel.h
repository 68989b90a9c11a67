/* Lays out a lattice's points on a GPU, for an integrand's kernel to read. */
#ifndef AOM_RECON_CUDA_LATTICE_KERNEL_H
#define AOM_RECON_CUDA_LATTICE_KERNEL_H

#include <cuda_runtime_api.h>

#include "recon/lattice/rule.h"

#ifdef __cplusplus
extern "C" {
#endif

/* So many strips, from strip `first` of `shift` on into the following shifts. `values` gets all
 * their weights, and then likewise each coordinate. */
cudaError_t aom_launch_strips(const aom_rule *rule, uint64_t shift, unsigned first, unsigned strips,
                              double *values, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif

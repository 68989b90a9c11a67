/* For arithmetic that the CPU and a GPU's kernels share. */
#ifndef AOM_BASE_ANYWHERE_H
#define AOM_BASE_ANYWHERE_H

#ifdef __CUDACC__
#define AOM_ANYWHERE static inline __host__ __device__
#else
#define AOM_ANYWHERE static inline
#endif

#endif

/* For functions whose loops the compiler is to vectorise. */
#ifndef AOM_BASE_CLONED_H
#define AOM_BASE_CLONED_H

/* One copy for each instruction set. ThreadSanitizer is not ready when the choice is made. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define AOM_CLONED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define AOM_CLONED
#endif

/* For what a vectorised function calls, so that each copy has it in its own instruction set. */
#define AOM_INLINED static inline __attribute__((always_inline))

#endif

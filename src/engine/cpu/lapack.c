#include "engine/cpu/lapack.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "engine/cpu/cpu.h"

static void *find(void *library, const char *name, const char **missing)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        *missing = name;
    return symbol;
}

int aom_lapack_load(aom_lapack *lapack, aom_error *error)
{
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library)
        return aom_fail(error, ENOENT, "it needs OpenBLAS (package libopenblas0): %s", dlerror());
    const char *missing = NULL;
    *lapack = (aom_lapack){.set_threads = find(library, "openblas_set_num_threads", &missing),
                           .gemm = find(library, "cblas_dgemm", &missing),
                           .gemv = find(library, "cblas_dgemv", &missing),
                           .syrk = find(library, "cblas_dsyrk", &missing),
                           .trsm = find(library, "cblas_dtrsm", &missing),
                           .lansy = find(library, "dlansy_", &missing),
                           .potrf = find(library, "dpotrf_", &missing),
                           .pocon = find(library, "dpocon_", &missing),
                           .potrs = find(library, "dpotrs_", &missing),
                           .syevd = find(library, "dsyevd_", &missing),
                           .geqrf = find(library, "dgeqrf_", &missing),
                           .gesdd = find(library, "dgesdd_", &missing)};
    return missing ? aom_fail(error, ENOENT, "libopenblas.so.0 was built without %s", missing) : 0;
}

void aom_lapack_choose_kernels(void)
{
#if defined(__x86_64__)
    /* OpenBLAS goes by model number, and gives a processor newer than itself its SSE kernels. */
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
    else if (aom_isa_is_present(AOM_ISA_AVX2))
        setenv("OPENBLAS_CORETYPE", aom_blas_avx2_core(), 0);
#endif
}

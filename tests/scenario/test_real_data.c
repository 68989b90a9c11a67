/* Real instruments' matrices through the daemon, on the CPU. */
#include "support/daemon_checks.h"

int main(void)
{
    static const backend simd = {"simd", "cpu"}, blas = {"blas", "cpu"};
    const struct CMUnitTest tests[] = {REAL_DATA_CHECKS(simd), REAL_DATA_CHECKS(blas)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

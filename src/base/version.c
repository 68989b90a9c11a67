#include <aomatmul/version.h>

const char *aom_version(void)
{
    return AOM_VERSION;
}

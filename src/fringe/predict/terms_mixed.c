#include "fringe/predict/elementary.h"

typedef float real;
#define real_exp aom_expf
#define real_sin aom_sinf
#define real_cos aom_cosf
#define FAINTEST (-25)

#include "fringe/predict/terms_body.h"

void aom_terms_add_mixed(const aom_terms *terms, const aom_emitter *emitters, size_t count)
{
    add_terms(terms, emitters, count);
}

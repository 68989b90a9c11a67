#include "fringe/predict/elementary.h"

typedef double real;
#define real_exp aom_exp
#define real_sin aom_sin
#define real_cos aom_cos
#define FAINTEST (-200)

#include "fringe/predict/terms_body.h"

void aom_terms_add_double(const aom_terms *terms, const aom_emitter *emitters, size_t count)
{
    add_terms(terms, emitters, count);
}

void aom_terms_phasors_double(const aom_terms *terms, const aom_emitter *emitters, size_t count)
{
    fill_phasors(terms, emitters, count);
}

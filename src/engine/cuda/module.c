/* The one symbol that the library looks for. */
#include <aomatmul/version.h>

#include "engine/cuda/card.h"

static int count(int *gpus, aom_error *error)
{
    return aom_cuda_check(cudaGetDeviceCount(gpus), "no usable GPU", error);
}

static int create_engine(aom_card *card, const aom_engine_config *config, aom_engine **engine,
                         aom_error *error)
{
    if (config->kind == AOM_ENGINE_CUBLAS)
        return aom_cublas_create(card, config->layout, engine, error);
    if (config->kind == AOM_ENGINE_MILK)
        return aom_milk_create(card, config->layout, engine, error);
    return aom_resident_create(card, engine, error);
}

AOM_API const aom_cuda_module aom_cuda = {
    .version = AOM_VERSION,
    .count = count,
    .open = aom_card_open,
    .close = aom_card_close,
    .create_engine = create_engine,
    .open_window = aom_card_open_window,
    .deposit = aom_card_deposit,
    .withdraw = aom_card_free,
};

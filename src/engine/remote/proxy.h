/* The engine that stands for one on another rank. */
#ifndef AOM_ENGINE_REMOTE_PROXY_H
#define AOM_ENGINE_REMOTE_PROXY_H

#include "engine/remote/cluster.h"

/* `cluster` may be NULL, which is an error like any rank that it lacks. */
int aom_proxy_create(aom_cluster *cluster, int rank, const aom_engine_config *config,
                     const aom_remote_terms *terms, aom_engine **engine, aom_error *error);
/* As aom_gpu_identify. */
bool aom_proxy_identify(aom_cluster *cluster, int rank, int device, aom_gpu_identity *identity);

#endif

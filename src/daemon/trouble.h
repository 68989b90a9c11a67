/* A sentence for the status, about something that is wrong and stays so until it is mended. */
#ifndef AOM_DAEMON_TROUBLE_H
#define AOM_DAEMON_TROUBLE_H

#include <pthread.h>

#include "base/error.h"
#include "base/json.h"

typedef struct aom_trouble {
    pthread_mutex_t lock;
    const char *loop;
    aom_error latest; /* its code is 0 while all is well */
} aom_trouble;

#define AOM_TROUBLE_OF(name)                                                                       \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .loop = (name)                                          \
    }

/* Logs it, unless the one before had the same code. */
void aom_trouble_raise(aom_trouble *trouble, const aom_error *error);
void aom_trouble_clear(aom_trouble *trouble);
/* Appends it to a JSON list, if there is any. */
void aom_trouble_list(aom_trouble *trouble, json_t *list);

#endif

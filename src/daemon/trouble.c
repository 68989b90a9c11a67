#include "daemon/trouble.h"

#include <stdbool.h>

#include "base/log.h"

void aom_trouble_raise(aom_trouble *trouble, const aom_error *error)
{
    aom_error whole;
    aom_error_set(&whole, aom_nonzero(error->code), "loop \"%s\": %s", trouble->loop,
                  error->message);
    pthread_mutex_lock(&trouble->lock);
    bool news = trouble->latest.code != whole.code;
    trouble->latest = whole;
    pthread_mutex_unlock(&trouble->lock);
    if (news)
        aom_log(AOM_LOG_WARNING, "%s", whole.message);
}

void aom_trouble_clear(aom_trouble *trouble)
{
    pthread_mutex_lock(&trouble->lock);
    trouble->latest.code = 0;
    pthread_mutex_unlock(&trouble->lock);
}

void aom_trouble_list(aom_trouble *trouble, json_t *list)
{
    pthread_mutex_lock(&trouble->lock);
    if (trouble->latest.code != 0)
        json_array_append_new(list, aom_json_text(trouble->latest.message));
    pthread_mutex_unlock(&trouble->lock);
}

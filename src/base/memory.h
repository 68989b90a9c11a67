/* Memory for a frame's path. */
#ifndef AOM_BASE_MEMORY_H
#define AOM_BASE_MEMORY_H

#include <stddef.h>

static inline size_t aom_round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

static inline size_t aom_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Zeroed, page-aligned and already touched, so that no frame pays for a page fault; on huge pages
 * if it is large enough for them. NULL if there is no memory. */
void *aom_pages_alloc(size_t bytes);
/* Gives the memory straight back to the system. Accepts NULL. */
void aom_pages_free(void *pages);
/* The same for vectors: aligned to a cache line, and given back with free(). */
void *aom_lines_alloc(size_t count, size_t size);
/* Takes the cache lines for writing, while there is time. Otherwise the first write to each has to
 * wait until whoever last read it, a core or a GPU, has let it go. The contents do not change. */
void aom_lines_claim(const void *memory, size_t bytes);

#endif

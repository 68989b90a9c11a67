#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
/* From here on, even contiguity for the caches is worth rounding up to a huge page. */
#define WORTH_HUGE ((size_t)256 << 10)

/* Lies just before the caller's memory. */
typedef struct mapping {
    void *start;
    size_t bytes;
} mapping;

void *aom_pages_alloc(size_t bytes)
{
    if (bytes > SIZE_MAX / 2)
        return NULL;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t align = bytes >= WORTH_HUGE ? HUGE_PAGE : page;
    size_t used = aom_round_up(bytes, align);
    mapping whole = {.bytes = used + align};
    /* Inaccessible at first: under mlockall, the kernel would fill all of it with small pages
     * before hearing the advice. */
    whole.start = mmap(NULL, whole.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole.start == MAP_FAILED)
        return NULL;

    char *pages = (char *)whole.start + (align - (uintptr_t)whole.start % align);
    if (align == HUGE_PAGE)
        madvise(pages, used, MADV_HUGEPAGE);
    if (mprotect(pages - page, page + used, PROT_READ | PROT_WRITE) != 0) {
        munmap(whole.start, whole.bytes);
        return NULL;
    }
    for (size_t at = 0; at < bytes; at += page)
        ((volatile char *)pages)[at] = 0;
    ((mapping *)pages)[-1] = whole;
    return pages;
}

void aom_pages_free(void *pages)
{
    if (!pages)
        return;
    mapping whole = ((mapping *)pages)[-1];
    munmap(whole.start, whole.bytes);
}

void *aom_lines_alloc(size_t count, size_t size)
{
    if (count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = aom_round_up(count * size + 1, 64);
    void *lines = aligned_alloc(64, bytes);
    /* Not memset, which a compiler may turn into untouched zero pages. */
    if (lines)
        explicit_bzero(lines, bytes);
    return lines;
}

void aom_lines_claim(const void *memory, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
#if defined(__x86_64__)
        __asm__ volatile("prefetchw %0" ::"m"(((const char *)memory)[at]));
#else
        __builtin_prefetch((const char *)memory + at, 1);
#endif
}

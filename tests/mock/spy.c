/* Preloaded into a program, turns each use of the allocator into a system call that a tracer can
 * tell from any other. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "mock/spy.h"

static void report(void)
{
    syscall(SPY_CALL, SPY_MARK);
}

#if SPY_SANITIZED

/* NOLINTNEXTLINE(readability-redundant-declaration): gcc has no header for it */
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));

static void on_free(const volatile void *memory)
{
    (void)memory;
    report();
}

static void on_malloc(const volatile void *memory, size_t bytes)
{
    (void)bytes;
    on_free(memory);
}

__attribute__((constructor)) static void install(void)
{
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

#else

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility push(default)

void *malloc(size_t bytes)
{
    report();
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t size)
{
    report();
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t bytes)
{
    report();
    return __libc_realloc(memory, bytes);
}

void *memalign(size_t alignment, size_t bytes)
{
    report();
    return __libc_memalign(alignment, bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return memalign(alignment, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    *memory = memalign(alignment, bytes);
    return *memory ? 0 : ENOMEM;
}

void free(void *memory)
{
    report();
    __libc_free(memory);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif

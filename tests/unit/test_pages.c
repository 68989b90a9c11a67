/* Memory for a frame's path. */
#include "support/testing.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

#define HUGE_PAGE ((size_t)2 << 20)

static const size_t sizes[] = {1, 4095, 4096, 4097, 262143, 262144, HUGE_PAGE, 2 * HUGE_PAGE + 1};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void pages_are_aligned_touched_and_zeroed(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *pages = aom_pages_alloc(sizes[i]);
        assert_non_null(pages);
        assert_int_equal((uintptr_t)pages % (sizes[i] >= HUGE_PAGE ? HUGE_PAGE : page_size()), 0);
        for (size_t at = 0; at < sizes[i]; at += page_size()) {
            unsigned char resident = 0;
            assert_int_equal(mincore(pages + at, 1, &resident), 0);
            assert_true(resident & 1);
        }
        assert_true(pages[0] == 0 && memcmp(pages, pages + 1, sizes[i] - 1) == 0);
        memset(pages, 0xff, sizes[i]);
        aom_pages_free(pages);
    }
}

static void freed_pages_go_back_to_the_system(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *pages = aom_pages_alloc(sizes[i]);
        assert_non_null(pages);
        aom_pages_free(pages);
        unsigned char resident = 0;
        char *last = pages + (sizes[i] - 1) / page_size() * page_size();
        assert_true(mincore(pages, 1, &resident) != 0 && errno == ENOMEM);
        assert_true(mincore(last, 1, &resident) != 0 && errno == ENOMEM);
    }
}

static void impossible_sizes_give_null(void **state)
{
    (void)state;
    assert_null(aom_pages_alloc(SIZE_MAX));
    assert_null(aom_pages_alloc(SIZE_MAX - HUGE_PAGE));
    assert_null(aom_pages_alloc(SIZE_MAX / 2));
    aom_pages_free(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_are_aligned_touched_and_zeroed),
        cmocka_unit_test(freed_pages_go_back_to_the_system),
        cmocka_unit_test(impossible_sizes_give_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* cmocka, and what every kind of test needs besides. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include <aomatmul/error.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* cmocka leaves a failed test by longjmp, which its declarations do not tell the analyser. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#endif

_Noreturn void fail_because(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Reports the test as skipped, with the reason. Call it before allocating anything. */
_Noreturn void skip_because(const char *reason);
/* Skips only under an emulator. `reason` says what that does otherwise than a real machine. */
void skip_if_emulated(const char *reason);

/* Fails with the call's own message. Needs an `aom_error error` in scope. */
#define assert_ok(call)                                                                            \
    ((call) == 0 ? (void)0 : fail_because("%s:%d: %s", __FILE__, __LINE__, error.message))
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

typedef struct test_path {
    char text[PATH_MAX];
} test_path;

test_path path_in(const char *directory, const char *name);
/* A file under $AOMATMUL_TEST_DATA, such as "streams/v200_f32_2d.im.shm". Skips if absent. */
test_path data_file(const char *name);
void write_file(const char *path, const void *bytes, size_t size);
/* The caller frees the result, which ends in a NUL that *size (if wanted) does not count. */
char *read_file(const char *path, size_t *size);
/* With every `from`, of which there must be one, replaced. The caller frees it. */
char *text_replaced(const char *text, const char *from, const char *to);

/* A cmocka fixture whose state is the path (char *) of an empty directory. */
int scratch_setup(void **state);
int scratch_teardown(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)

/* Seeded, so that a failure repeats. */
uint32_t random_next(uint64_t *seed);
/* Uniform in [-1, 1). */
void random_fill(uint64_t *seed, float *values, size_t count);

#endif

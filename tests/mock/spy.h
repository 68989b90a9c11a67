/* How libspy announces a use of the allocator: a harmless call, with an argument that it ignores.
 */
#ifndef TESTS_MOCK_SPY_H
#define TESTS_MOCK_SPY_H

#include <sys/syscall.h>

#define SPY_CALL SYS_getppid
#define SPY_MARK 0xa110cL

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SPY_SANITIZED 1
#elif defined(__has_feature)
#define SPY_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SPY_SANITIZED 0
#endif

#endif

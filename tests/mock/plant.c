/* Preloaded into the daemon, plants the fault that $PLANT names in each post of a semaphore. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAKED_BYTES = 2 << 20,
    PIXELS_AT = 384,
};

static void *linger(void *memory)
{
    pause();
    return memory;
}

/* Once in each thread, and so at each reattachment. */
static void leak_everything(void)
{
    static _Thread_local int posts;
    if (posts++ > 0)
        return;
    void *memory = malloc(LEAKED_BYTES);
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    pthread_t thread;
    if (!memory || mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0) == MAP_FAILED ||
        pthread_create(&thread, NULL, linger, memset(memory, 1, LEAKED_BYTES)) != 0)
        abort();
    pthread_setname_np(thread, "leaked");
}

/* Moves one actuator of the loop "plain" by a thousandth, at a single frame. */
static void spoil_a_command(void)
{
    static _Thread_local int posts;
    char line[512] = "";
    pthread_getname_np(pthread_self(), line, sizeof line);
    FILE *maps =
        strcmp(line, "plain") == 0 && ++posts == 200 ? fopen("/proc/self/maps", "re") : NULL;
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, "/plain_out.im.shm"))
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            *(float *)(uintptr_t)(strtoull(line, NULL, 16) + PIXELS_AT) += 1e-3F;
    if (maps)
        fclose(maps);
}

static void race(void)
{
    static volatile int posts;
    posts++;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int sem_post(sem_t *semaphore)
{
    const char *fault = getenv("PLANT");
    if (fault && strcmp(fault, "allocation") == 0) {
        void *volatile memory = malloc(1);
        free(memory);
    } else if (fault && strcmp(fault, "call") == 0) {
        syscall(SYS_getuid);
    } else if (fault && strcmp(fault, "sleep") == 0) {
        usleep(1);
    } else if (fault && strcmp(fault, "leaks") == 0) {
        leak_everything();
    } else if (fault && strcmp(fault, "number") == 0) {
        spoil_a_command();
    } else if (fault && strcmp(fault, "race") == 0) {
        race();
    }
    int (*post)(sem_t *) = dlsym(RTLD_NEXT, "sem_post");
    return post(semaphore);
}

#include "fuzz/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/io.h"
#include "base/log.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* libFuzzer passes no context. Written once, before the first input. */
static aom_path_text scratch;

/* libconfig 1.5 loses a string that a syntax error follows. */
const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libconfig.so";
}

void fuzz_fail(const char *file, int line, const char *what, const char *detail)
{
    fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, what, detail);
    abort();
}

void require_refusal(int code, const aom_error *error, const char *subject)
{
    if (code <= 0 || code == ENOMEM || error->code != code ||
        strlen(error->message) <= strlen(subject) + 2 || !strstr(error->message, subject))
        fuzz_fail(__FILE__, __LINE__, "a refusal has its code, subject and cause", error->message);
}

/* Linked in place of the real log, whose throttle would make coverage depend on the time. Lines are
 * still formatted, for the sanitizers to see. */
void aom_log(aom_log_level level, const char *format, ...)
{
    (void)level;
    char line[2048];
    va_list args;
    va_start(args, format);
    require(vsnprintf(line, sizeof line, format, args) > 0);
    va_end(args);
}

aom_path_text fuzz_path(const char *name)
{
    return aom_path_format("%s%s%s", scratch.text, *name ? "/" : "", name);
}

void fuzz_write(const char *path, const void *data, size_t size)
{
    aom_error error;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(fd >= 0);
    require_ok(aom_write_all(fd, data, size, &error));
    require(futimens(fd, (struct timespec[2]){{0}}) == 0 && close(fd) == 0);
}

fuzz_bytes fuzz_read(const char *path)
{
    aom_error error;
    aom_source source;
    require_ok(aom_source_open(path, &source, &error));
    fuzz_bytes bytes = {calloc(source.size + 1, 1), source.size};
    require(bytes.data);
    require_ok(aom_source_read(&source, 0, bytes.data, bytes.size, &error));
    aom_source_close(&source);
    return bytes;
}

fuzz_bytes fuzz_as_windows(const char *text, size_t size)
{
    static const char mark[] = "\xef\xbb\xbf";
    fuzz_bytes bytes = {calloc(2 * size + sizeof mark, 1), 0};
    require(bytes.data);
    if (size < 3 || memcmp(text, mark, 3) != 0)
        bytes.size = (size_t)(stpcpy(bytes.data, mark) - bytes.data);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))
            bytes.data[bytes.size++] = '\r';
        bytes.data[bytes.size++] = text[i];
    }
    return bytes;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void fuzz_remove(const char *path)
{
    require(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT);
}

void fuzz_sow(fuzz_bed *bed, const void *data, size_t size)
{
    aom_path_text path = aom_path_format("%s/seeds/%03u", bed->folder.text, bed->seeds++);
    fuzz_write(path.text, data, size);
    /* A seed that has gone stale would leave the search outside the parser, and all would pass. */
    if (size > target.most_bytes || !target.attempt(data, size))
        fuzz_fail(__FILE__, __LINE__, "every seed is accepted", path.text);
}

void fuzz_sow_file(fuzz_bed *bed, const char *path)
{
    fuzz_bytes bytes = fuzz_read(path);
    fuzz_sow(bed, bytes.data, bytes.size);
    free(bytes.data);
}

void fuzz_sow_texts(fuzz_bed *bed, const char *const *texts)
{
    for (; *texts; texts++)
        fuzz_sow(bed, *texts, strlen(*texts));
}

void fuzz_sow_words(fuzz_bed *bed, const char *const *words)
{
    for (; *words; words++) {
        fputc('"', bed->words);
        for (const char *at = *words; *at; at++)
            fprintf(bed->words, "\\x%02x", (unsigned char)*at);
        fputs("\"\n", bed->words);
    }
}

size_t fuzz_mutate(char *data, size_t size, size_t room)
{
    return LLVMFuzzerMutate((uint8_t *)data, size, room);
}

size_t fuzz_below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

static void sow(const char *folder)
{
    aom_path_text words = aom_path_format("%s/words", folder);
    fuzz_bed bed = {aom_path_format("%s", folder), .words = fopen(words.text, "we")};
    FILE *flags = fopen(aom_path_format("%s/flags", folder).text, "we");
    require(bed.words && flags);
    target.sow(&bed);
    fprintf(flags, "-max_len=%zu\n-runs=%u\n-dict=%s\n", target.most_bytes, target.brief_runs,
            words.text);
    require(fclose(bed.words) == 0 && fclose(flags) == 0);
}

static void remove_scratch(void)
{
    fuzz_remove(scratch.text);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *parent = getenv("TMPDIR"), *bed = getenv("AOMATMUL_FUZZ_SOW");
    scratch = aom_path_format("%s/aomatmul-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(scratch.text) && atexit(remove_scratch) == 0);
    /* No input may lead to the host's own streams. */
    require(setenv("MILK_SHM_DIR", scratch.text, 1) == 0);
    if (target.furnish)
        target.furnish();
    if (!bed)
        return 0;
    sow(bed);
    exit(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target.attempt((const char *)data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return target.mutate ? target.mutate((char *)data, size, room, &seed)
                         : LLVMFuzzerMutate(data, size, room);
}

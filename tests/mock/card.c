/* Preloaded into the daemon, takes the CUDA module's place: one card, with faults on request. It
 * reads in place only float32 pixels less a reference. */
#include "mock/card.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <aomatmul/version.h>

#include "engine/devices.h"

typedef struct engine {
    aom_engine base;
    card_panel *panel;
    int number;
} engine;

typedef struct block {
    aom_prepared base;
    float values[]; /* the matrix, the inbox and the result */
} block;

typedef struct window {
    aom_window base;
    char copy[];
} window;

static int fail(aom_error *error, int code, const char *message)
{
    snprintf(error->message, sizeof error->message, "%s", message);
    return error->code = code;
}

static void *allocate(card_panel *panel, size_t bytes, aom_error *error)
{
    void *memory = panel->used < panel->room ? calloc(1, bytes) : NULL;
    if (memory)
        panel->used++;
    else
        fail(error, ENOMEM, "GPU memory: out of memory");
    return memory;
}

static void withdraw(aom_card *card, void *memory)
{
    ((card_panel *)card)->used--;
    free(memory);
}

static int deposit(aom_card *card, const void *data, size_t bytes, const void **address,
                   aom_error *error)
{
    void *memory = allocate((card_panel *)card, bytes, error);
    *address = memory ? memcpy(memory, data, bytes) : NULL;
    return memory ? 0 : ENOMEM;
}

static int prepare(aom_engine *base, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **prepared, aom_error *error)
{
    (void)storage;
    size_t rows = view->rows, columns = view->columns, count = rows * columns;
    block *self = allocate(((engine *)base)->panel,
                           sizeof *self + (count + columns + rows) * sizeof(float), error);
    if (!self)
        return ENOMEM;
    for (size_t i = 0; i < count; i++)
        self->values[i] =
            view->data[i / columns * view->row_stride + i % columns * view->column_stride];
    self->base = (aom_prepared){
        rows, columns, self->values + count, self->values + count + columns, "mock", .eager = true};
    *prepared = &self->base;
    return 0;
}

static void wait_for_card(const card_panel *panel)
{
    while (panel->mood == CARD_SILENT)
        usleep(1000);
}

static void retire(aom_engine *base, aom_prepared *prepared)
{
    withdraw((aom_card *)((engine *)base)->panel, prepared);
}

static aom_poll answer_as_asked(engine *self, aom_poll if_working)
{
    int mood = self->number == self->panel->victim ? self->panel->mood : CARD_WORKING;
    if (mood == CARD_FAILING) {
        self->base.current->result[0] = 1e6F;
        fail(&self->base.failure, EIO, "the kernel failed: an illegal memory access");
    }
    return mood == CARD_FAILING  ? AOM_POLL_FAILED
           : mood == CARD_SILENT ? AOM_POLL_NOT_YET
                                 : if_working;
}

static aom_poll take(aom_engine *base, int64_t deadline)
{
    (void)deadline;
    const aom_raw *raw = base->raw;
    float *x = base->current->inbox;
    base->findings = (aom_findings){.finite = true};
    for (size_t c = 0, i = raw->origin; c < base->current->columns; c++, i++) {
        uint32_t bits = ((const uint32_t *)raw->pixels)[i];
        base->findings.digest += AOM_DIGEST(bits, (uint32_t)i);
        x[c] = ((const float *)raw->pixels)[i] - (raw->float_first ? raw->float_first[i] : 0);
        base->findings.finite &= isfinite(x[c]) != 0;
    }
    return answer_as_asked((engine *)base, AOM_POLL_TAKEN);
}

static aom_poll multiply(aom_engine *base, int64_t deadline)
{
    (void)deadline;
    block *it = (block *)base->current;
    for (size_t r = 0; r < it->base.rows; r++) {
        double sum = 0;
        for (size_t c = 0; c < it->base.columns; c++)
            sum += (double)it->values[r * it->base.columns + c] * it->base.inbox[c];
        it->base.result[r] = (float)sum;
    }
    return answer_as_asked((engine *)base, AOM_POLL_DONE);
}

static void destroy(aom_engine *base)
{
    wait_for_card(((engine *)base)->panel);
    free(base);
}

static int create_engine(aom_card *card, const aom_engine_config *config, aom_engine **created,
                         aom_error *error)
{
    static const aom_engine_ops ops = {AOM_ENGINE_RESIDENT, .prepare = prepare, .retire = retire,
                                       .take = take,        .poll = multiply,   .destroy = destroy};
    (void)config;
    card_panel *panel = (card_panel *)card;
    engine *self = malloc(sizeof *self);
    if (!self)
        return fail(error, ENOMEM, "no memory");
    *self = (engine){{.ops = &ops}, panel, panel->engines++};
    *created = &self->base;
    return 0;
}

static void close_window(aom_window *self)
{
    free(self);
}

static int open_window(aom_card *card, const aom_window_spec *spec, aom_window **opened,
                       aom_error *error)
{
    window *self = spec->host ? malloc(sizeof *self + spec->bytes) : NULL;
    if (!self)
        return fail(error, EIO, "cannot open its GPU memory");
    bool astray = ((card_panel *)card)->mood == CARD_ASTRAY;
    self->base =
        (aom_window){.base = astray ? memcpy(self->copy, spec->host, spec->bytes) : spec->host,
                     .close = close_window};
    *opened = &self->base;
    return 0;
}

static int count(int *gpus, aom_error *error)
{
    (void)error;
    *gpus = 1;
    return 0;
}

static int open_card(int device, aom_card **card, aom_error *error)
{
    (void)device;
    const char *path = getenv("MOCK_CARD");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return fail(error, EIO, "$MOCK_CARD names no file");
    *card = mmap(NULL, sizeof(card_panel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return *card == MAP_FAILED ? fail(error, EIO, "cannot map $MOCK_CARD") : 0;
}

static void close_card(aom_card *card)
{
    munmap(card, sizeof(card_panel));
}

AOM_API const aom_cuda_module aom_cuda = {
    AOM_VERSION, count, open_card, close_card, create_engine, open_window, deposit, withdraw,
};

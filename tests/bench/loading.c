/* The time and memory that the real programs take to load a matrix, for docs/limits.md.
 *     loading ROWS COLUMNS FORMAT...     where a format is npy, fits, gz, fz or csv */
#include <fitsio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/names.h"
#include "rig/camera.h"
#include "rig/daemon.h"
#include "rig/random.h"

typedef struct job {
    size_t rows, columns;
    const char *format;
    rig_scratch scratch;
    aom_path_text path;
    float *row;
} job;

typedef struct cost {
    double wall, user, system, megabytes;
} cost;

/* Row by row, since a child's peak memory starts at what its parent had. */
static bool write_fits(const job *self)
{
    fitsfile *fits = NULL;
    int status = 0;
    fits_create_diskfile(&fits, self->path.text, &status);
    if (status == 0 && strcmp(self->format, "fz") == 0)
        fits_set_compression_type(fits, RICE_1, &status);
    fits_create_img(fits, FLOAT_IMG, 2, (long[]){(long)self->columns, (long)self->rows}, &status);
    for (size_t row = 0; row < self->rows && status == 0; row++) {
        rig_random_fill(row, self->row, self->columns);
        fits_write_img(fits, TFLOAT, (LONGLONG)row * (LONGLONG)self->columns + 1,
                       (LONGLONG)self->columns, self->row, &status);
    }
    return fits_close_file(fits, &status) == 0;
}

/* .npy, plain or gzipped, or text. */
static bool write_rows(const job *self)
{
    bool text = strcmp(self->format, "csv") == 0;
    gzFile file = gzopen(self->path.text, strcmp(self->format, "gz") == 0 ? "wb1h" : "wbT");
    char header[118];
    snprintf(header, sizeof header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu)}",
             self->rows, self->columns);
    if (!text)
        gzprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, (int)sizeof header, 0, header);
    for (size_t row = 0; row < self->rows; row++) {
        rig_random_fill(row, self->row, self->columns);
        for (size_t i = 0; text && i < self->columns; i++)
            gzprintf(file, "%.8e%c", self->row[i], i + 1 < self->columns ? ',' : '\n');
        if (!text)
            gzfwrite(self->row, sizeof(float), self->columns, file);
    }
    return gzclose(file) == Z_OK;
}

/* So far. */
static cost cost_of(const rig_process *process)
{
    char *status = rig_read_text(aom_path_format("/proc/%d/status", (int)process->pid).text);
    const char *peak = status ? strstr(status, "VmHWM:") : NULL;
    cost spent = {.megabytes = peak ? strtod(peak + strlen("VmHWM:"), NULL) * 1024e-6 : 0};
    free(status);
    char *figures = rig_read_text(aom_path_format("/proc/%d/stat", (int)process->pid).text);
    char *at = figures ? strrchr(figures, ')') : NULL;
    /* The name is the second field, and the two times are the 14th and 15th. */
    for (int field = 2; at && field < 14; field++)
        at = strchr(at + 1, ' ');
    if (at) {
        spent.user = strtod(at, &at) / (double)sysconf(_SC_CLK_TCK);
        spent.system = strtod(at, NULL) / (double)sysconf(_SC_CLK_TCK);
    }
    free(figures);
    return spent;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static int load_live(const job *self, const rig_daemon *daemon, cost *ctl, aom_error *error)
{
    rig_process process;
    aom_path_text log = rig_scratch_file(&self->scratch, "ctl.log");
    int64_t start = aom_now();
    int code = rig_process_start(
        &process,
        RIG_ARGV("aomatmul-ctl", "-s", daemon->socket.text, "load-matrix", "ho", self->path.text),
        log.text, error);
    if (code != 0)
        return code;
    int status;
    struct rusage usage;
    if (wait4(process.pid, &status, 0, &usage) < 0 || status != 0) {
        char *words = rig_read_text(log.text);
        code = aom_fail(error, ECHILD, "load-matrix failed: %s", words ? words : "");
        free(words);
        return code;
    }
    *ctl = (cost){(double)(aom_now() - start) / AOM_SECOND, seconds(usage.ru_utime),
                  seconds(usage.ru_stime), (double)usage.ru_maxrss * 1024e-6};
    return 0;
}

static int measure(const job *self, rig_daemon *daemon, aom_error *error)
{
    static const char loop[] =
        "{ name = \"ho\"; input = \"wfs\"; output = \"dm\"; create_output = true; matrix = \"cm\"; "
        "orientation = \"outputs-first\"; devices = [\"cpu\"]; wait = \"block\"; }";
    remove(self->path.text);
    bool fits = strcmp(self->format, "fits") == 0 || strcmp(self->format, "fz") == 0;
    struct stat file;
    if (!(fits ? write_fits(self) : write_rows(self)) || stat(self->path.text, &file) != 0)
        return aom_fail(error, EIO, "cannot write %s", self->path.text);
    /* Text that is fresh is waited for. */
    aom_sleep(300 * AOM_MS);

    int64_t begun = aom_now();
    int code = rig_daemon_start(daemon, &self->scratch, "daemon", loop, error);
    if (code == 0)
        code = rig_daemon_await_state(daemon, "ho", "closed", 3600 * AOM_SECOND, error);
    if (code != 0)
        return code;
    cost start = cost_of(&daemon->process), ctl = {0};
    start.wall = (double)(aom_now() - begun) / AOM_SECOND;
    code = load_live(self, daemon, &ctl, error);
    cost after = cost_of(&daemon->process);
    if (code == 0)
        printf("| %s | %zu x %zu | %.0f | %.2f | %.2f + %.2f | %.0f | %.2f | %.2f + %.2f | %.0f | "
               "%.0f |\n",
               self->format, self->rows, self->columns, (double)file.st_size * 1e-6, start.wall,
               start.user, start.system, start.megabytes, ctl.wall,
               ctl.user + after.user - start.user, ctl.system + after.system - start.system,
               ctl.megabytes, after.megabytes);
    fflush(stdout);
    return code;
}

static int measure_all(job *self, char **formats, aom_error *error)
{
    rig_camera camera = {0};
    self->path = rig_scratch_file(&self->scratch, "cm");
    int code = rig_camera_create(&camera, self->scratch.streams, "wfs", AOM_FLOAT32,
                                 &(aom_shape){1, {self->columns}}, error);
    puts("| Format | Size | File, MB | Start, s | CPU, s | Peak, MB "
         "| Load, s | CPU, s | ctl's peak, MB | Daemon's peak, MB |");
    for (; code == 0 && *formats; formats++) {
        rig_daemon daemon = {0};
        self->format = *formats;
        code = aom_name_find((const char *const[]){"npy", "fits", "gz", "fz", "csv", NULL},
                             *formats, &(int){0}, error);
        if (code == 0)
            code = measure(self, &daemon, error);
        rig_daemon_stop(&daemon, NULL);
    }
    rig_camera_close(&camera);
    return code;
}

int main(int argc, char **argv)
{
    job self = {.rows = argc > 3 ? strtoul(argv[1], NULL, 10) : 0,
                .columns = argc > 3 ? strtoul(argv[2], NULL, 10) : 0};
    if (self.rows == 0 || self.columns == 0) {
        fputs("Usage: loading ROWS COLUMNS npy|fits|gz|fz|csv...\n", stderr);
        return 2;
    }
    aom_error error;
    self.row = calloc(self.columns, sizeof(float));
    int code = self.row ? rig_scratch_create(&self.scratch, self.rows * self.columns * 4, &error)
                        : aom_fail_memory(&error);
    if (code == 0)
        code = measure_all(&self, argv + 3, &error);
    rig_scratch_remove(&self.scratch);
    free(self.row);
    if (code != 0)
        fprintf(stderr, "loading: %s\n", error.message);
    return code != 0;
}

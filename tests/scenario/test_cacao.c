/* The two examples for cacao's users, among its streams and files, against its formulas. */
#include "support/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/algebra.h"

#include "rig/truth.h"

enum {
    WX = 14,
    WY = 10,
    PIXELS = WX * WY,
    DX = 5,
    DY = 4,
    ACTUATORS = DX * DY,
    MODES = 8,
    FRAMES = 200
};

typedef struct cacao {
    double dark[PIXELS], mult[PIXELS], mask[PIXELS], ref[PIXELS];
    double modesWFS[MODES * PIXELS], DMmodes[MODES * ACTUATORS];
    double imWFS1[PIXELS], imWFS2[PIXELS], modevalWFS[MODES], modevalDM[MODES], dmC[ACTUATORS];
} cacao;

static void acquire_wfs(cacao *self, const double *raw)
{
    double total = 0, ref_total = 0;
    for (size_t i = 0; i < PIXELS; i++) {
        self->imWFS1[i] = (raw[i] - self->dark[i]) * self->mult[i] * self->mask[i];
        total += self->imWFS1[i];
        ref_total += self->mask[i] * self->ref[i];
    }
    for (size_t i = 0; i < PIXELS; i++) {
        self->imWFS1[i] /= total;
        self->imWFS2[i] = self->imWFS1[i] - self->mask[i] * self->ref[i] / ref_total;
    }
}

static void wfs2cmodeval(cacao *self)
{
    for (size_t k = 0; k < MODES; k++) {
        const double *slice = self->modesWFS + k * PIXELS;
        self->modevalWFS[k] =
            algebra_dot(slice, self->imWFS2, PIXELS) / algebra_dot(slice, slice, PIXELS);
    }
}

/* With the default loopgain, loopmult and looplimit. Returns how many modes are at the limit. */
static size_t mfilt(cacao *self)
{
    size_t limited = 0;
    for (size_t k = 0; k < MODES; k++) {
        self->modevalDM[k] =
            fmin(fmax(0.95 * self->modevalDM[k] - 0.01 * self->modevalWFS[k], -1), 1);
        limited += fabs(self->modevalDM[k]) == 1;
    }
    return limited;
}

static void mvalC2dm(cacao *self)
{
    memset(self->dmC, 0, sizeof self->dmC);
    algebra_add_up(self->DMmodes, MODES, ACTUATORS, self->modevalDM, self->dmC);
}

static void draw(client *loop, double *values, size_t count, double middle, double spread)
{
    client_draw(loop, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(middle + spread * values[i]);
}

static void save_modes(const client *loop, const char *name, aom_shape shape, const double *values)
{
    mkdir(rig_scratch_file(loop->scratch, "conf").text, 0700);
    assert_int_equal(mkdir(aom_path_format("%s/conf/%s", loop->scratch->files, name).text, 0700),
                     0);
    client_save(loop, aom_path_format("conf/%s/%s.fits", name, name).text, AOM_FLOAT64, shape,
                values);
}

static void offer(const client *loop, const char *name, const double *values)
{
    aom_stream *stream =
        must_create(loop->scratch->streams, name,
                    (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(WY, WX)});
    float *pixels = aom_stream_begin_write(stream);
    for (size_t i = 0; i < PIXELS; i++)
        pixels[i] = (float)values[i];
    aom_stream_end_write(stream, NULL);
    aom_stream_close(stream);
}

static client *add_cacao(scene *self, cacao *truth, const char *name, const char *input)
{
    if (access("conf/cacao-loop.conf", R_OK) != 0)
        skip_because("conf/ is not in the working directory");
    client *loop = scene_add_bare(self, name, ACTUATORS, PIXELS);
    snprintf(loop->input, sizeof loop->input, "%s", input);
    draw(loop, truth->dark, PIXELS, 200, 20);
    draw(loop, truth->mult, PIXELS, 1, 0.2);
    draw(loop, truth->mask, PIXELS, 0.5, 1);
    draw(loop, truth->ref, PIXELS, 1.0 / PIXELS, 0.5 / PIXELS);
    draw(loop, truth->modesWFS, COUNT(truth->modesWFS), 0, 4e-5);
    draw(loop, truth->DMmodes, COUNT(truth->DMmodes), 0, 1.7);
    for (size_t i = 0; i < PIXELS; i++)
        truth->mask[i] = truth->mask[i] > 0;
    save_modes(loop, "CMmodesWFS", SHAPE(MODES, WY, WX), truth->modesWFS);
    save_modes(loop, "CMmodesDM", SHAPE(MODES, DY, DX), truth->DMmodes);
    offer(loop, "aol0_wfsdark", truth->dark);
    offer(loop, "aol0_wfsmult", truth->mult);
    offer(loop, "aol0_wfsmask", truth->mask);
    offer(loop, "aol0_wfsref", truth->ref);
    return loop;
}

static bool sets(const char *line, const char *key)
{
    char first[32] = "", sign[2] = "";
    return sscanf(line + strspn(line, " #"), "%31s %1[=]", first, sign) == 2 &&
           strcmp(first, key) == 0;
}

/* On the scene's own socket and streams, patient with the test's pauses, and with one of its
 * optional keys switched on. */
static void launch_example(scene *self, const char *example, const char *optional)
{
    scene_configure(self);
    FILE *from = fopen(example, "re"), *to = fopen(self->daemon.config.text, "we");
    assert_true(from && to);
    fprintf(to, "socket = \"%s\"; shm_dir = \"%s\";\n", self->daemon.socket.text,
            self->scratch.streams);
    for (char line[256]; fgets(line, sizeof line, from);) {
        if (sets(line, "max_gap"))
            fputs("max_gap = 600.0;\n", to);
        else if (!sets(line, "socket"))
            fputs(sets(line, optional) ? line + strspn(line, " #") : line, to);
    }
    fclose(from);
    assert_int_equal(fclose(to), 0);
    aom_error error;
    assert_ok(rig_daemon_launch(&self->daemon, &error));
}

static void expect(const client *loop, const char *name, aom_shape shape, const double *truth)
{
    aom_error error;
    aom_stream *stream = must_open(loop->scratch->streams, name);
    const aom_shape *found = &aom_stream_describe(stream)->shape;
    assert_int_equal(found->axes, shape.axes);
    assert_memory_equal(found->length, shape.length, (size_t)shape.axes * sizeof(size_t));
    client_await_answer(loop, stream);

    float pixels[PIXELS];
    assert_ok(aom_stream_read(stream, pixels, NULL, PATIENCE, &error));
    aom_stream_close(stream);
    double distance = rig_relative_error(pixels, truth, aom_shape_count(&shape));
    if (distance > 1e-4)
        fail_because("frame %llu: %s is %g from cacao's formula",
                     (unsigned long long)loop->camera.count, name, distance);
}

static void one_example_replaces_a_multiplication(void **state)
{
    scene *self = *state;
    const char *optional = self->parameter;
    cacao truth = {0};
    client *loop = add_cacao(self, &truth, "wfs2cmodeval", "aol0_imWFS2");
    client_create_input(loop, AOM_FLOAT32, SHAPE(WY, WX));
    launch_example(self, "conf/cacao-mvm.conf", optional);
    scene_await_state(self, loop, "closed");
    client_open_sync(loop);
    for (int frame = 0; frame < FRAMES; frame++) {
        client_send_random(loop);
        assert_int_equal(client_await_end(loop).outcome, AOM_PUBLISHED);
        for (size_t i = 0; i < PIXELS; i++)
            truth.imWFS2[i] = loop->frame[i] * (*optional ? truth.mask[i] : 1);
        wfs2cmodeval(&truth);
        expect(loop, "aol0_modevalWFS", SHAPE(1, MODES), truth.modevalWFS);
    }
}

static void link_stream(const scene *self, const char *name, const char *target)
{
    assert_int_equal(symlink(stream_path(self->scratch.streams, target).text,
                             stream_path(self->scratch.streams, name).text),
                     0);
}

static void the_other_replaces_four_processes(void **state)
{
    scene *self = *state;
    const char *optional = self->parameter;
    cacao truth = {0};
    client *loop = add_cacao(self, &truth, "aol0", "camera");
    for (size_t i = 0; !*optional && i < PIXELS; i++)
        truth.mult[i] = 1;
    snprintf(loop->output, sizeof loop->output, "dm00disp03");
    client_create_input(loop, AOM_UINT16, SHAPE(WY, WX));
    client_create_output(loop, SHAPE(DY, DX));
    link_stream(self, "aol0_wfsim", "camera");
    link_stream(self, "aol0_dmC", "dm00disp03");
    launch_example(self, "conf/cacao-loop.conf", optional);
    scene_await_state(self, loop, "open");
    scene_ctl(self, 0, "close-loop", "aol0");
    client_open_sync(loop);

    size_t limited = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        draw(loop, loop->frame, PIXELS, 3000, 1000);
        client_send(loop);
        assert_int_equal(client_await_end(loop).outcome, AOM_PUBLISHED);
        acquire_wfs(&truth, loop->frame);
        wfs2cmodeval(&truth);
        limited += mfilt(&truth);
        mvalC2dm(&truth);
        expect(loop, "aol0_imWFS1", SHAPE(WY, WX), truth.imWFS1);
        expect(loop, "aol0_imWFS2", SHAPE(WY, WX), truth.imWFS2);
        expect(loop, "aol0_modevalWFS", SHAPE(1, MODES), truth.modevalWFS);
        expect(loop, "aol0_modevalDM", SHAPE(1, MODES), truth.modevalDM);
        expect(loop, "dm00disp03", SHAPE(DY, DX), truth.dmC);
    }
    assert_in_range(limited, 1, FRAMES * MODES * 3 / 4);
    struct stat link;
    assert_int_equal(lstat(stream_path(self->scratch.streams, "aol0_dmC").text, &link), 0);
    assert_true(S_ISLNK(link.st_mode));
}

int main(void)
{
    static const char as_it_is[] = "", with_mask[] = "mask", with_flat[] = "flat";
    const struct CMUnitTest tests[] = {
        scene_test_with(one_example_replaces_a_multiplication, as_it_is),
        scene_test_with(one_example_replaces_a_multiplication, with_mask),
        scene_test_with(the_other_replaces_four_processes, as_it_is),
        scene_test_with(the_other_replaces_four_processes, with_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

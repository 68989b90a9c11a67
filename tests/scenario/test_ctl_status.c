/* The status as text for people, and for Prometheus. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/scene.h"

static void the_text_shows_what_needs_attention(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 2, 3);
    client_keys(ho, "normalize = true; clip = { max = 1; };");
    scene_start(self);
    aom_path_text matrix =
        client_save(ho, "m.npy", AOM_INT8, SHAPE(2, 3), (int8_t[]){4, 0, 0, 0, 4, 0});
    aom_stream *flat;
    assert_ok(aom_stream_create(self->scratch.streams, "flat",
                                &(aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(3)}, &flat,
                                &error));
    assert_ok(aom_stream_write(flat, (float[]){1, 1, 1}, NULL, &error));
    scene_ctl(self, 0, "set", "ho", "matrix", matrix.text, "flat", "stream:flat", "alpha", "1.5");
    memcpy(ho->frame, (double[]){10, 10, 0}, 3 * sizeof(double));
    client_send(ho);
    client_await_end(ho);
    write_file(self->daemon.config.text, "nonsense", 8);
    scene_ctl(self, 1, "reload");
    assert_ok(aom_stream_write(flat, (float[]){1, NAN, 1}, NULL, &error));
    aom_stream_close(flat);

    said words;
    int64_t deadline = aom_now() + PATIENCE;
    do
        words = scene_ctl(self, 0, "status");
    while (!strstr(words.out, "; refused: ") && aom_now() < deadline);
    static const char *const parts[] = {"the last reload was refused: ",
                                        "flat from stream flat, count 1; refused: ",
                                        "NaN",
                                        "alpha = 1.5",
                                        "matrix = (loaded)",
                                        "3 RMS, flux 20; stroke 2",
                                        "2 actuators now, 1 frame so far",
                                        " Hz; 1 measured",
                                        "    calibrate ",
                                        "    multiply ",
                                        "    control ",
                                        "    publish ",
                                        "    total "};
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_contains(words.out, parts[i]);
}

static double sample(const char *text, const char *series)
{
    char line[256];
    snprintf(line, sizeof line, "\naomatmul_%s ", series);
    assert_contains(text, line);
    return strtod(strstr(text, line) + strlen(line), NULL);
}

/* Each family is introduced once, and its samples follow it with a value and nothing more. */
static void check_format(const char *text)
{
    char family[128] = "?", name[128];
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (sscanf(line, "# HELP %127s", family) == 1) {
            snprintf(name, sizeof name, "# HELP %.100s ", family);
            assert_null(strstr(end, name));
        } else if (sscanf(line, "# TYPE %127s", name) == 1) {
            assert_string_equal(name, family);
            assert_int_equal(strncmp(end - 8, " counter", 8) == 0, !!strstr(name, "_total"));
        } else {
            assert_memory_equal(line, family, strlen(family));
            char *rest;
            assert_true(isfinite(strtod(strchr(line, ' '), &rest)) && rest == end);
        }
    }
}

/* The median lies in the first bucket that holds half of the frames, up to its 1 % of error. */
static void check_histogram(const char *text, double frames)
{
    static const char start[] = "aomatmul_latency_seconds_bucket{loop=\"ho\",le=\"";
    double median =
        sample(text, "stage_latency_seconds{loop=\"ho\",stage=\"total\",percentile=\"50\"}");
    double before = 0, bound = 0;
    int buckets = 0;
    for (const char *at = text; (at = strstr(at, start)); at++, buckets++) {
        bound = strtod(at + strlen(start), NULL);
        double within = strtod(strchr(at, ' '), NULL);
        assert_true(within >= before);
        assert_true(within > frames / 2 ? median <= bound * 1.01 : median >= bound * 0.99);
        before = within;
    }
    assert_true(buckets == 22 && isinf(bound) && before == frames);
    assert_true(sample(text, "latency_seconds_count{loop=\"ho\"}") == frames);
    assert_true(sample(text, "latency_seconds_sum{loop=\"ho\"}") > median);
}

static void prometheus_gets_every_loop(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12), *odd = scene_add_bare(self, "odd", 2, 8);
    snprintf(odd->name, sizeof odd->name, "%s", "a\\\"b\\\\c");
    scene_launch(self);
    scene_join(self, ho);
    for (int frame = 0; frame < 7; frame++) {
        client_exchange(ho);
        client_await_end(ho);
    }
    ho->frame[0] = NAN;
    client_send(ho);
    scene_await_count(self, ho, "rejected", 1);

    rig_output output;
    assert_ok(
        rig_run(RIG_ARGV("aomatmul-ctl", "-s", self->daemon.socket.text, "status", "--prometheus"),
                PATIENCE, &output, &error));
    const char *text = output.out;
    assert_int_equal(output.status, 0);
    check_format(text);
    check_histogram(text, 7);
    assert_true(sample(text, "published_total{loop=\"ho\"}") == 7);
    assert_true(sample(text, "rejected_total{loop=\"ho\",reason=\"input_not_finite\"}") == 1);
    assert_true(sample(text, "state{loop=\"ho\",state=\"closed\"}") == 1);
    assert_true(sample(text, "state{loop=\"ho\",state=\"open\"}") == 0);
    assert_true(sample(text, "state{loop=\"a\\\"b\\\\c\",state=\"waiting\"}") == 1);
    assert_true(sample(text, "reload_refused") == 0);
    assert_null(strstr(text, "aomatmul_flux{"));
    rig_output_free(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(the_text_shows_what_needs_attention),
        scene_test(prometheus_gets_every_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "bench/contender.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "bench/modal.h"

#define ATTACH_TIME (30 * AOM_SECOND)

static void write_cores(FILE *text, const char *key, const int *cores, size_t count)
{
    fprintf(text, "%s = [", key);
    for (size_t i = 0; i < count; i++)
        fprintf(text, "%s%d", i > 0 ? ", " : "", cores[i]);
    fputs("];\n", text);
}

static void write_partitions(FILE *text, const bench_options *options,
                             const bench_placement *placement, bool ranked)
{
    size_t count = options->partitions;
    fputs("devices = [", text);
    for (size_t i = 0; i < count; i++)
        fprintf(text, "%s\"%s\"", i > 0 ? ", " : "",
                bench_device_name(ranked ? options->ranks[i] : 0, options->devices[i]).text);
    fputs("];\n", text);
    if (placement->pinned > 0)
        write_cores(text, "cores", placement->cores, count);
    if (ranked && placement->bench_pinned)
        write_cores(text, "rank_cores", placement->cores + count + 1, bench_remote_count(options));
    if (ranked)
        fputs("rank_deadline = 10;\n", text);
}

/* The caller frees it. NULL if there is no memory. */
static char *loop_text(const bench_contender *contender, const bench_options *options,
                       const bench_placement *placement)
{
    char *loop = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&loop, &length);
    if (!text)
        return NULL;
    const char *name = contender->name;
    fprintf(text, "{\nname = \"%s\"; input = \"%s_wfs\"; output = \"%s_dm\";\n", name, name, name);
    fputs("create_output = true; orientation = \"outputs-first\";\n", text);
    if (contender->modal)
        bench_modal_write_keys(text);
    else
        fputs("matrix = \"" BENCH_MATRIX_FILE "\";\n", text);
    bool milk = contender->engine == AOM_ENGINE_MILK;
    fprintf(text, "engine = \"%s\"; split = \"%s\"; wait = \"%s\";\n",
            aom_engine_names[contender->engine],
            aom_axis_names[milk ? AOM_AXIS_COLUMNS : options->split],
            bench_wait_names[milk ? BENCH_WAIT_BLOCK : placement->wait]);
    if (contender->baseline)
        fprintf(text, "layout = \"%s\";\n", aom_axis_names[contender->layout]);
    else
        fprintf(text, "isa = \"%s\"; precision = \"%s\";\n", aom_isa_names[options->isa],
                aom_precision_names[options->precision]);
    if (options->slices > 0 && !contender->baseline && placement->wait == BENCH_WAIT_SPIN)
        fprintf(text, "progress = \"%s_progress\"; slices = %zu;\n", name, options->slices);
    write_partitions(text, options, placement, contender->ranked);
    fputs("}", text);
    if (fclose(text) == 0)
        return loop;
    free(loop);
    return NULL;
}

static int start_daemon(bench_contender *contender, const bench_options *options,
                        const bench_placement *placement, const rig_scratch *scratch,
                        aom_error *error)
{
    const char *name = contender->name;
    char *loop = loop_text(contender, options, placement);
    if (contender->ranked)
        contender->daemon.ranks = (rig_ranks){bench_rank_count(options), options->tcp};
    int code = loop ? rig_daemon_start(&contender->daemon, scratch, name, loop, error)
                    : aom_fail_memory(error);
    free(loop);
    if (code == 0)
        code = rig_daemon_await_state(&contender->daemon, name, "closed", ATTACH_TIME, error);
    if (code == 0 && options->record)
        code = bench_recorder_start(contender->daemon.socket.text, name, placement,
                                    &contender->recorder, error);
    return code;
}

int bench_contender_start(bench_contender *contender, const bench_options *options,
                          const bench_workload *workload, const bench_placement *placement,
                          const rig_scratch *scratch, aom_error *error)
{
    char *name = contender->name;
    if (contender->baseline)
        snprintf(name, sizeof contender->name, "%s_%s", aom_engine_names[contender->engine],
                 aom_axis_names[contender->layout]);
    else
        snprintf(name, sizeof contender->name, "%s",
                 contender->echoes   ? "host"
                 : contender->ranked ? "ranks"
                                     : "tuned");

    int code = rig_camera_create(&contender->camera, scratch->streams,
                                 aom_path_format("%s_wfs", name).text,
                                 contender->modal ? AOM_UINT16 : AOM_FLOAT32,
                                 &(aom_shape){2, {1, workload->columns}}, error);
    if (code == 0 && options->slices > 0)
        code = rig_camera_slice(&contender->camera, scratch->streams,
                                aom_path_format("%s_progress", name).text, options->slices,
                                (int64_t)options->readout_us * AOM_US, error);
    if (code != 0)
        return code;
    contender->camera.spin = placement->bench_pinned;

    code = contender->echoes ? bench_echo_start(scratch->streams, name, workload->rows, placement,
                                                &contender->echo, error)
                             : start_daemon(contender, options, placement, scratch, error);
    if (code == 0)
        code = rig_camera_watch(&contender->camera, scratch->streams,
                                aom_path_format("%s_dm", name).text, error);
    return code;
}

int bench_contender_check(bench_contender *contender, aom_error *error)
{
    if (contender->echoes)
        return 0;
    json_decref(contender->status);
    int code = rig_daemon_status(&contender->daemon, contender->name, &contender->status, error);
    if (code != 0)
        return code;
    const char *state = "unknown", *reason = "no reason given";
    json_unpack(contender->status, "{s?s, s?s}", "state", &state, "reason", &reason);
    if (strcmp(state, "closed") != 0)
        return aom_fail(error, EIO, "the state of loop \"%s\" is \"%s\": %s", contender->name,
                        state, reason);
    return 0;
}

void bench_contender_relay_warnings(const bench_contender *contender)
{
    static const char mark[] = "aomatmuld: warning: ";
    char *log = rig_daemon_log(&contender->daemon), *rest = log;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (strncmp(line, mark, strlen(mark)) == 0)
            aom_log(AOM_LOG_WARNING, "the daemon says: %s", line + strlen(mark));
    free(log);
}

int bench_contender_finish(bench_contender *contender, aom_error *error)
{
    int code = bench_contender_check(contender, error);
    int recording =
        bench_recorder_stop(contender->recorder, &contender->recorded, code == 0 ? error : NULL);
    contender->recorder = NULL;
    code = code != 0 ? code : recording;
    return code != 0 ? code : rig_daemon_stop(&contender->daemon, error);
}

void bench_contender_destroy(bench_contender *contender)
{
    rig_daemon_stop(&contender->daemon, NULL);
    bench_recorder_stop(contender->recorder, &contender->recorded, NULL);
    bench_echo_stop(contender->echo);
    free(contender->swaps.samples);
    rig_camera_close(&contender->camera);
    bench_tally_free(&contender->tally);
    json_decref(contender->status);
    json_decref(contender->workers);
}

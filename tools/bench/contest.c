#include "bench/contest.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/modal.h"
#include "bench/rounds.h"
#include "bench/workers.h"
#include "engine/cpu/cpu.h"

#define WORST_ERROR 1e-4
#define WORST_F16_ERROR 1e-3

static void enlist_baseline(bench_contest *contest, aom_engine_kind engine)
{
    for (aom_axis layout = AOM_AXIS_ROWS; layout <= AOM_AXIS_COLUMNS; layout++)
        contest->contenders[contest->count++] =
            (bench_contender){.engine = engine, .layout = layout, .baseline = true};
}

static void enlist(bench_contest *contest)
{
    const bench_options *options = &contest->options;
    aom_engine_kind asked = (aom_engine_kind)options->engine;
    aom_engine_kind baseline =
        options->devices[0] == AOM_HOST ? AOM_ENGINE_BLAS : AOM_ENGINE_CUBLAS;
    if (asked != baseline && asked != AOM_ENGINE_MILK)
        contest->contenders[contest->count++] =
            (bench_contender){.engine = asked, .modal = options->modes > 0};
    if (bench_rank_count(options) > 1)
        contest->contenders[contest->count++] =
            (bench_contender){.engine = asked, .modal = options->modes > 0, .ranked = true};
    if (asked == baseline || options->compare)
        enlist_baseline(contest, baseline);
    if (asked == AOM_ENGINE_MILK || options->milk)
        enlist_baseline(contest, AOM_ENGINE_MILK);
    if (options->jitter)
        contest->contenders[contest->count++] = (bench_contender){.echoes = true};
}

/* One after another, so that only one daemon at a time holds a second copy of the matrix. */
static int start_all(bench_contest *contest, const rig_scratch *scratch, aom_error *error)
{
    aom_path_text matrix = rig_scratch_file(scratch, BENCH_MATRIX_FILE);
    int code = bench_workload_write_matrix(&contest->workload, matrix.text, error);
    if (code == 0 && contest->workload.modes > 0)
        code = bench_modal_write_files(&contest->workload, scratch, error);
    for (size_t i = 0; code == 0 && i < contest->count; i++)
        code = bench_contender_start(&contest->contenders[i], &contest->options, &contest->workload,
                                     &contest->placement, scratch, error);
    /* Otherwise the system would write it to disk in the middle of someone's turn. */
    unlink(matrix.text);
    bench_modal_remove_files(scratch);
    if (code == 0)
        bench_contender_relay_warnings(&contest->contenders[0]);
    return code;
}

static int measure(bench_contest *contest, aom_error *error)
{
    rig_scratch scratch;
    const bench_workload *workload = &contest->workload;
    size_t bytes = (workload->rows * workload->columns +
                    workload->modes * (workload->rows + workload->columns)) *
                   sizeof(float);
    int code = rig_scratch_create(&scratch, bytes, error);
    if (code == 0)
        code = start_all(contest, &scratch, error);
    if (code == 0)
        code = bench_rounds_play(contest, scratch.streams, error);
    for (size_t i = 0; i < contest->count; i++) {
        bench_contender *contender = &contest->contenders[i];
        if (code == 0 && contest->options.rest && !contender->echoes)
            code = bench_rest_measure(rig_daemon_pid(&contender->daemon, 0),
                                      contest->options.devices[0], &contender->rest, error);
        if (code == 0 && contender->ranked && (code = bench_contender_check(contender, error)) == 0)
            code = bench_workers_measure(&contender->daemon, contender->status,
                                         contest->options.rest, &contender->workers, error);
        if (code == 0)
            code = bench_contender_finish(contender, error);
        rig_daemon_stop(&contender->daemon, NULL);
    }
    rig_scratch_remove(&scratch);
    return code;
}

static int conclude(bench_contest *contest, aom_error *error)
{
    double *plain = NULL, *modal = NULL;
    int code = bench_workload_truths(&contest->workload, &plain, error);
    if (code == 0 && contest->workload.modes > 0)
        code = bench_modal_truths(&contest->workload, &modal, error);
    for (size_t i = 0; code == 0 && i < contest->count; i++) {
        bench_contender *contender = &contest->contenders[i];
        const double *truths = contender->modal ? modal : plain;
        bench_tally_conclude(&contender->tally, &contest->workload,
                             contender->echoes ? NULL : truths);
        const bench_contender **best =
            contender->engine == AOM_ENGINE_MILK ? &contest->milk : &contest->baseline;
        if (contender->baseline && (!*best || contender->tally.median < (*best)->tally.median))
            *best = contender;
    }
    free(plain);
    free(modal);
    return code;
}

int bench_contest_run(bench_contest *contest, const bench_options *options, const bench_size *size,
                      aom_error *error)
{
    *contest =
        (bench_contest){.options = *options,
                        .workload = {size->rows, size->columns, options->frames, 0, options->modes},
                        .preset = size->preset,
                        .rate = options->rate};
    enlist(contest);
    /* The daemons inherit it. */
    if (bench_models_avx2(options) && setenv("OPENBLAS_CORETYPE", aom_blas_avx2_core(), 1) != 0)
        return aom_fail_memory(error);
    if (bench_rank_count(options) > 1 && !rig_has_mpi(error))
        return aom_nonzero(error->code);
    int code = bench_place(options, &contest->placement, error);
    if (code == 0)
        code = measure(contest, error);
    return code != 0 ? code : conclude(contest, error);
}

int bench_contest_judge(const bench_contest *contest, aom_error *error)
{
    for (size_t i = 0; i < contest->count; i++) {
        const bench_contender *contender = &contest->contenders[i];
        if (contender->tally.checked == 0 && !contender->echoes)
            return aom_fail(error, EIO, "loop \"%s\" answered none of the frames that are checked",
                            contender->name);
        double worst = fmax(contender->tally.error, contender->swaps.error);
        bool half = !contender->baseline && contest->options.precision == AOM_PRECISION_F16;
        double limit = half ? WORST_F16_ERROR : WORST_ERROR;
        if (worst > limit)
            return aom_fail(error, ERANGE,
                            "loop \"%s\" gave a command that is %.2g from the float64 product; "
                            "the limit is %g",
                            contender->name, worst, limit);
    }
    return 0;
}

void bench_contest_destroy(bench_contest *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        bench_contender_destroy(&contest->contenders[i]);
}

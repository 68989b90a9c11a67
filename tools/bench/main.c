/* aomatmul-bench: the daemon's latency as another process sees it. */
#include <stdio.h>

#include <aomatmul/control.h>
#include <aomatmul/version.h>

#include "base/log.h"
#include "bench/attach.h"
#include "bench/csv.h"
#include "bench/fields.h"
#include "bench/report.h"
#include "bench/svg.h"
#include "bench/table.h"
#include "rig/interrupt.h"

static const char help[] =
    "Usage: aomatmul-bench [OPTION]...\n"
    "Starts aomatmuld on private streams, and times each frame from its publication to the\n"
    "appearance of its command.\n"
    "\n"
    "  --size SIZE      outputs x inputs, such as 352x608, or a preset: sphere (1377x2480, the\n"
    "                   default), scexao (2500x14400), mavis (4092x19080), nfiraos (8000x35000)\n"
    "  --sweep [LIST]   several sizes in turn, such as 352x608,sphere (default: a wide range)\n"
    "  --slices N       play a camera that announces its pixels in N slices, and time from the "
    "last\n"
    "  --readout US     how long that takes (default 900)\n"
    "  --modal K        a whole loop of K modes, from uint16 pixels to the clip\n"
    "  --devices LIST   one for each partition, such as cpu,cpu or cuda:0,cuda:1\n"
    "                   (default: cuda:0 if there is a GPU, otherwise cpu)\n"
    "                   With one such as rank1:cpu, it runs those ranks on this host, beside\n"
    "                   the same partitions in one process\n"
    "  --tcp            ranks talk over TCP on loopback, instead of shared memory\n"
    "  --compare        add the baseline, blas or cublas, in the faster of its two layouts\n"
    "  --milk           add our model of milk's GPU design (not milk's code)\n"
    "  --jitter         add the host's own share: the same exchange with no multiplication\n"
    "  --record         keep a recording running while frames are timed\n"
    "  --frames N       timed frames for each engine (default: about two seconds' worth)\n"
    "  --rate HZ        frames a second (default: 1000, or less if an engine needs it);\n"
    "                   0 sends each once the last is answered\n"
    "  --engine NAME    auto, simd, blas, resident, cublas or milk\n"
    "  --precision P    f32 or f16: how the tuned engine stores the matrix; the baseline is f32\n"
    "  --split AXIS     auto, rows or columns: how the partitions share the matrix\n"
    "  --isa NAME       auto, portable, avx2, avx512 or neon: the instructions of simd;\n"
    "                   avx2 holds the baseline to AVX2 too\n"
    "  --wait MODE      auto, spin or block (auto spins if every thread has a core)\n"
    "  --cores LIST     one for each partition and, if you like, one more for the bench,\n"
    "                   such as 2,3 or 2-5 (default: chosen by topology)\n"
    "  --swaps N        then replace the matrix N times while frames are timed and checked\n"
    "  --rest           then measure memory and load with no frames arriving\n"
    "  --attach LOOP    start nothing, and watch a running loop without disturbing it\n"
    "  --socket PATH    that loop's daemon (default: $AOMATMUL_SOCKET, or\n"
    "                   " AOM_DEFAULT_SOCKET ")\n"
    "  --json, --csv    print that instead of a table\n"
    "  --svg FILE       also plot the share of frames that took at least so long\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 success, 1 a wrong command or a failed daemon, 2 wrong usage.\n"
    "\n"
    "Example:\n"
    "  aomatmul-bench --size scexao --devices cuda:0 --frames 10000 --compare\n";

/* Stops at the first size that fails, and leaves a report of all that were measured. */
static int run_contests(const bench_options *options, json_t **report, aom_error *error)
{
    int code = 0;
    for (size_t i = 0; code == 0 && i < options->size_count; i++) {
        bench_contest contest;
        code = bench_contest_run(&contest, options, &options->sizes[i], error);
        json_t *part = code == 0 ? bench_report(&contest) : NULL;
        if (code == 0)
            code = part ? bench_contest_judge(&contest, error) : aom_fail_memory(error);
        if (code != 0 && options->sweep)
            aom_error_prepend(error, code, "%zux%zu", contest.workload.rows,
                              contest.workload.columns);
        bench_contest_destroy(&contest);
        if (part && *report)
            bench_report_extend(*report, part);
        else if (part)
            *report = json_incref(part);
        json_decref(part);
    }
    return code;
}

static int print(const bench_options *options, const json_t *report, aom_error *error)
{
    if (options->json) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
        putchar('\n');
    } else if (options->csv) {
        bench_csv_print(report);
        for (size_t i = 0; bench_item(report, "notes", i); i++)
            fprintf(stderr, "%s\n", json_string_value(bench_item(report, "notes", i)));
    } else {
        bench_table_print(report);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return aom_fail_system(error, errno, "cannot write the results");
    return 0;
}

static int run(const bench_options *options, aom_error *error)
{
    /* Before the run, which may be long. */
    int code = options->svg ? bench_svg_check(options->svg, error) : 0;
    json_t *report = NULL;
    if (code == 0)
        code = options->attach ? bench_attach(options, &report, error)
                               : run_contests(options, &report, error);
    if (!report)
        return code;
    aom_error *cause = code == 0 ? error : NULL;
    int output = print(options, report, cause);
    if (output == 0 && options->svg)
        output = bench_svg_save(options->svg, report, cause);
    json_decref(report);
    return code != 0 ? code : output;
}

int main(int argc, char **argv)
{
    aom_error error;
    bench_options options;
    if (bench_options_parse(argc, argv, &options, &error) != 0) {
        aom_log(AOM_LOG_ERROR, "%s", error.message);
        fputs("See aomatmul-bench --help.\n", stderr);
        return 2;
    }
    if (options.help || options.version) {
        fputs(options.help ? help : "aomatmul-bench " AOM_VERSION "\n", stdout);
        return 0;
    }

    rig_interrupt_catch();
    int code = run(&options, &error);
    rig_interrupt_resume();
    /* Not through aom_log: the message may quote several lines of the daemon's. */
    if (code != 0)
        fprintf(stderr, "aomatmul-bench: error: %s\n", error.message);
    return code != 0;
}

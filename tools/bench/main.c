/* aomatmul-bench: the daemon's latency as another process sees it. */
#include <stdio.h>

#include <aomatmul/version.h>

#include "base/log.h"
#include "bench/report.h"
#include "bench/table.h"
#include "rig/interrupt.h"

static const char help[] =
    "Usage: aomatmul-bench [OPTION]...\n"
    "Starts aomatmuld on private streams, and times each frame from its publication to the\n"
    "appearance of its command.\n"
    "\n"
    "  --size SIZE      outputs x inputs, such as 352x608, or a preset: sphere (1377x2480, the\n"
    "                   default), scexao (2500x14400), mavis (4092x19080), nfiraos (8000x35000)\n"
    "  --devices LIST   one for each partition, such as cpu,cpu or cuda:0,cuda:1\n"
    "                   (default: cuda:0 if there is a GPU, otherwise cpu)\n"
    "  --compare        add the baseline, blas or cublas, in the faster of its two layouts\n"
    "  --frames N       timed frames for each engine (default: about two seconds' worth)\n"
    "  --rate HZ        frames a second (default 1000); 0 sends each once the last is answered\n"
    "  --engine NAME    auto, simd, blas, resident or cublas\n"
    "  --precision P    f32 or f16: how the tuned engine stores the matrix; the baseline is f32\n"
    "  --split AXIS     auto, rows or columns: how the partitions share the matrix\n"
    "  --isa NAME       auto, portable, avx2 or avx512: the instructions that simd uses;\n"
    "                   avx2 holds the baseline to AVX2 too\n"
    "  --wait MODE      auto, spin or block (auto spins if every thread has a core)\n"
    "  --cores LIST     one for each partition and, if you like, one more for the bench,\n"
    "                   such as 2,3 or 2-5 (default: chosen by topology)\n"
    "  --swaps N        then replace the matrix N times while frames are timed and checked\n"
    "  --rest           then measure memory and load with no frames arriving\n"
    "  --json           print JSON instead of a table\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 success, 1 a wrong command or a failed daemon, 2 wrong usage.\n"
    "\n"
    "Example:\n"
    "  aomatmul-bench --size scexao --devices cuda:0 --frames 10000 --compare\n";

static int print(const bench_contest *contest, aom_error *error)
{
    json_t *report = bench_report(contest);
    if (!report)
        return aom_fail_memory(error);
    if (contest->options.json) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
        putchar('\n');
    } else {
        bench_table_print(report);
    }
    json_decref(report);
    if (fflush(stdout) != 0 || ferror(stdout))
        return aom_fail_system(error, errno, "cannot write the results");
    return 0;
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
    bench_contest contest;
    int code = bench_contest_run(&contest, &options, &error);
    if (code == 0)
        code = print(&contest, &error);
    if (code == 0)
        code = bench_contest_judge(&contest, &error);
    bench_contest_destroy(&contest);
    rig_interrupt_resume();
    /* Not through aom_log: the message may quote several lines of the daemon's. */
    if (code != 0)
        fprintf(stderr, "aomatmul-bench: error: %s\n", error.message);
    return code != 0;
}

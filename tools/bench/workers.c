#include "bench/workers.h"

#include <string.h>

#include "bench/fields.h"
#include "bench/rest.h"
#include "engine/engine.h"

static double block_megabytes(const json_t *status, int rank)
{
    bool half = strcmp(bench_text(json_object_get(status, "matrix"), "precision"), "f16") == 0;
    double weights = 0;
    const json_t *partition;
    for (size_t i = 0; (partition = bench_item(status, "partitions", i)); i++) {
        int its_rank = 0, device;
        aom_device_locate(bench_text(partition, "device"), AOM_ENGINE_AUTO, &its_rank, &device,
                          NULL);
        if (its_rank == rank)
            weights += bench_number(partition, "rows") * bench_number(partition, "columns");
    }
    return weights * (half ? 2 : 4) / 1e6;
}

int bench_workers_measure(const rig_daemon *daemon, const json_t *status, bool rest,
                          json_t **workers, aom_error *error)
{
    *workers = json_array();
    for (int rank = 1; rank < daemon->ranks.count; rank++) {
        double peak = 0;
        bench_rest idle = {0};
        pid_t worker = rig_daemon_pid(daemon, rank);
        int code = bench_peak_memory(worker, &peak, error);
        if (code == 0 && rest)
            code = bench_rest_measure(worker, AOM_HOST, &idle, error);
        if (code != 0)
            return code;
        json_array_append_new(*workers,
                              json_pack("{s:i, s:f, s:f, s:o?}", "rank", rank, "block_mb",
                                        block_megabytes(status, rank), "peak_mb", peak,
                                        "cpu_percent", rest ? json_real(idle.cpu_percent) : NULL));
    }
    return 0;
}

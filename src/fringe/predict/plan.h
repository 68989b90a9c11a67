/* Rows, arranged so that a phase is computed once for each antenna instead of each baseline.
 *
 * A row's uvw is the difference of two stations'. Where the rows of one time close, as those of a
 * real array do, each antenna is one station. A row that does not close gets a station of its own,
 * so that every row is computed with the uvw that it has. */
#ifndef AOM_FRINGE_PREDICT_PLAN_H
#define AOM_FRINGE_PREDICT_PLAN_H

#include <aomatmul/visibility.h>

/* The most of one part, so that its stations' phasors stay in a core's cache. */
enum {
    AOM_PART_STATIONS = 192,
    AOM_PART_LINKS = 8192
};

typedef struct aom_station {
    double uvw[3];
    uint32_t antenna;
} aom_station;

typedef struct aom_link {
    size_t row;
    uint32_t first, second; /* among the part's stations */
} aom_link;

/* Some rows of one time. */
typedef struct aom_part {
    double time;
    const aom_station *stations;
    const aom_link *links;
    size_t station_count, link_count;
} aom_part;

typedef struct aom_plan {
    aom_part *parts;
    size_t part_count;
    aom_station *stations;
    aom_link *links;
} aom_plan;

/* The most that a plan takes for each row, while it is made. */
#define AOM_PLAN_ROW_BYTES 160

/* It decides only how the rows are shared out, and no row's stations. */
typedef struct aom_part_size {
    size_t stations, links;
} aom_part_size;

/* Whatever the result, end with aom_plan_free. */
int aom_plan_make(const aom_visibilities *visibilities, size_t antennas, aom_part_size most,
                  aom_plan *plan, aom_error *error);
void aom_plan_free(aom_plan *plan);

#endif

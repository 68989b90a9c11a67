/* Describing any sky, and cutting it into chunks. */
#include "fringe/files/sky.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* For each component. A chunk of longer lists ends early. */
#define LIST_ROOM 32

struct aom_sky_chunk {
    aom_sky_visitor *visit;
    void *context;
    aom_component *components;
    aom_shapelet_term *terms;
    aom_flux_point *points;
    size_t most, point_room;
    size_t taken; /* of `most` */
    size_t count, term_count, point_count;
};

void aom_sky_count(aom_sky *sky, const aom_component *component)
{
    sky->info.points += component->shape == AOM_POINT;
    sky->info.gaussians += component->shape == AOM_GAUSSIAN;
    sky->info.shapelets += component->shape == AOM_SHAPELET;
    sky->info.terms += component->shape == AOM_SHAPELET ? component->term_count : 0;
    size_t listed = component->point_count;
    if (listed > sky->longest_list)
        sky->longest_list = listed;
    long double weight = fabs(listed > 0 ? component->points[listed / 2].flux : component->flux);
    double across = cos(component->dec);
    double direction[] = {across * cos(component->ra), across * sin(component->ra),
                          sin(component->dec)};
    for (int i = 0; i < 3; i++) {
        sky->weighted[i] += weight * direction[i];
        sky->plain[i] += direction[i];
    }
}

void aom_sky_conclude(aom_sky *sky)
{
    const long double *sum = sky->weighted;
    if (sum[0] == 0 && sum[1] == 0 && sum[2] == 0)
        sum = sky->plain;
    double ra = (double)atan2l(sum[1], sum[0]);
    sky->info.ra = ra < 0 ? ra + 2 * M_PI : ra;
    sky->info.dec = (double)atan2l(sum[2], hypotl(sum[0], sum[1]));
}

const aom_sky_info *aom_sky_describe(const aom_sky *sky)
{
    return &sky->info;
}

void aom_sky_close(aom_sky *sky)
{
    if (sky && sky->close)
        sky->close(sky);
    free(sky);
}

static int hand_over(aom_sky_chunk *chunk, aom_error *error)
{
    size_t count = chunk->count;
    chunk->taken = chunk->count = chunk->term_count = chunk->point_count = 0;
    return count > 0 ? chunk->visit(chunk->context, chunk->components, count, error) : 0;
}

static void append(aom_sky_chunk *chunk, aom_component part)
{
    if (part.term_count > 0)
        part.terms = memcpy(chunk->terms + chunk->term_count, part.terms,
                            part.term_count * sizeof *part.terms);
    if (part.point_count > 0)
        part.points = memcpy(chunk->points + chunk->point_count, part.points,
                             part.point_count * sizeof *part.points);
    chunk->components[chunk->count++] = part;
    chunk->term_count += part.term_count;
    chunk->point_count += part.point_count;
    chunk->taken += part.term_count > 0 ? part.term_count : 1;
}

int aom_sky_chunk_add(aom_sky_chunk *chunk, const aom_component *component, aom_error *error)
{
    size_t terms = component->shape == AOM_SHAPELET ? component->term_count : 0, done = 0;
    do {
        if (chunk->taken == chunk->most ||
            component->point_count > chunk->point_room - chunk->point_count) {
            int code = hand_over(chunk, error);
            if (code != 0)
                return code;
        }
        aom_component part = *component;
        part.terms = terms > 0 ? component->terms + done : NULL;
        part.term_count = aom_min_size(terms - done, chunk->most - chunk->taken);
        part.continued = component->continued || done > 0;
        append(chunk, part);
        done += part.term_count;
    } while (done < terms);
    return 0;
}

int aom_sky_read(aom_sky *sky, size_t most, aom_sky_visitor *visit, void *context, aom_error *error)
{
    if (most == 0)
        return aom_fail(error, EINVAL, "a chunk of the sky must hold at least one component");
    most = aom_min_size(most, sky->info.points + sky->info.gaussians + sky->info.terms + 1);
    size_t point_room = most * aom_min_size(sky->longest_list, LIST_ROOM) + sky->longest_list;
    aom_sky_chunk chunk = {
        .visit = visit,
        .context = context,
        .components = calloc(most, sizeof(aom_component)),
        .terms = calloc(most, sizeof(aom_shapelet_term)),
        .points = calloc(point_room + 1, sizeof(aom_flux_point)),
        .most = most,
        .point_room = point_room,
    };
    int code = chunk.components && chunk.terms && chunk.points ? sky->pour(sky, &chunk, error)
                                                               : aom_fail_memory(error);
    if (code == 0)
        code = hand_over(&chunk, error);
    free(chunk.components);
    free(chunk.terms);
    free(chunk.points);
    return code;
}

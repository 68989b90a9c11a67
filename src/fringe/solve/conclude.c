/* From the last iteration to a table's gains: states, groups, and the freedoms that data leave. */
#include "fringe/numbers.h"
#include "fringe/solve/block.h"

/* A gain is faint within so many deviations of zero. Noise alone passes once in 8,000 times. */
#define FAINT_DEVIATIONS 3.0

enum {
    ONLY_X = 1,
    ONLY_Y = 2,
    BOTH = ONLY_X | ONLY_Y
};

/* One group's nodes are those from `root` on that have that root, and one of `hands`. */
typedef struct group {
    const aom_solve_node *nodes;
    aom_gain *gains;
    size_t root, count;
    unsigned hands;
} group;

#define EACH_MEMBER(of, i)                                                                         \
    for (size_t i = (of)->root; (i) < (of)->count; (i)++)                                          \
        if ((of)->nodes[i].root == (of)->root && (of)->hands >> (i) % 2 & 1)

/* Of one sample, from the misfit. 0 where that cannot tell. */
static double noise_variance(const aom_solve_block *block)
{
    double spare = block->total.samples - block->unknowns / 2;
    return block->fit.outcome == AOM_FIT_CONVERGED && spare >= 1 ? block->scatter / spare : 0;
}

/* The weighted power that the fit gives to a node's baselines. */
static double signal_of(const aom_solve_block *block, const aom_solve_node *node)
{
    return aom_times_conjugate(node->next, node->next).re * node->weight /
           (block->data_scale * block->data_scale);
}

bool aom_solve_is_tied(const aom_solve_block *block, size_t span)
{
    const aom_solve_node *nodes = aom_solve_nodes(block, span);
    double signal = 0;
    for (size_t i = 0; i < 2 * block->plan->antennas; i++)
        signal += nodes[i].live ? signal_of(block, &nodes[i]) / 2 : 0;
    return block->tallies[span].tied &&
           signal * block->tallies[span].cross >=
               FAINT_DEVIATIONS * FAINT_DEVIATIONS * noise_variance(block);
}

static void fill(const aom_solve_block *block, size_t span, aom_gain *gains)
{
    const aom_solve_node *nodes = aom_solve_nodes(block, span);
    double data_scale = block->plan->options.phase_only ? block->model_scale : block->data_scale;
    double unit = block->model_scale / data_scale;
    double faint = FAINT_DEVIATIONS * FAINT_DEVIATIONS * noise_variance(block);
    aom_gain common = aom_solve_block_extent(block, span);
    common.iterations = (uint32_t)block->fit.iterations;
    common.value = (aom_complex){NAN, NAN};
    for (size_t i = 0; i < 2 * block->plan->antennas; i++) {
        const aom_solve_node *node = &nodes[i];
        aom_gain *gain = &gains[i];
        *gain = common;
        gain->antenna = (uint32_t)(i / 2);
        gain->polarisation = i % 2;
        gain->state = node->live ? AOM_GAIN_DIVERGED : AOM_GAIN_DEAD;
        if (!node->live || block->fit.outcome == AOM_FIT_DIVERGED)
            continue;
        double weight = node->weight / (block->model_scale * data_scale);
        double signal = signal_of(block, node);
        gain->value = aom_scaled(node->gain, sqrt(unit));
        gain->converged = block->fit.outcome == AOM_FIT_CONVERGED;
        gain->state = node->mixed || block->tallies[span].mixed ? AOM_GAIN_MIXED
                      : node->side                              ? AOM_GAIN_AMBIGUOUS
                      : signal < faint                          ? AOM_GAIN_FAINT
                                                                : AOM_GAIN_SOLVED;
        gain->weight = gain->state == AOM_GAIN_MIXED ? 0 : weight;
    }
}

/* One side may be multiplied by what the other is divided by. Their geometric means are made
 * equal. */
static void balance(const group *self)
{
    double logs[2] = {0}, counts[2] = {0};
    EACH_MEMBER(self, i) {
        logs[self->nodes[i].side > 0] +=
            log(hypot(self->gains[i].value.re, self->gains[i].value.im));
        counts[self->nodes[i].side > 0]++;
    }
    double factor = exp((logs[0] / counts[0] - logs[1] / counts[1]) / 2);
    EACH_MEMBER(self, i) {
        double by = !isnormal(factor) ? 1 : self->nodes[i].side > 0 ? factor : 1 / factor;
        self->gains[i].value = aom_scaled(self->gains[i].value, by);
        self->gains[i].weight /= by * by;
    }
}

static void turn_back(const group *self, double angle)
{
    aom_complex by = aom_polar(1, -angle);
    EACH_MEMBER(self, i)
        self->gains[i].value = aom_times(self->gains[i].value, by);
}

static double phase_of(const aom_gain *gain)
{
    return atan2(gain->value.im, gain->value.re);
}

/* From the circular mean on. Each round that wraps a phase lowers their variance, so they end. */
static void centre(const group *self)
{
    aom_complex sum = {0, 0};
    double members = 0;
    EACH_MEMBER(self, i) {
        sum = aom_plus(sum, aom_polar(1, phase_of(&self->gains[i])));
        members++;
    }
    double mean = atan2(sum.im, sum.re);
    size_t rounds = 0;
    do {
        turn_back(self, mean);
        mean = 0;
        EACH_MEMBER(self, i)
            mean += phase_of(&self->gains[i]) / members;
    } while (fabs(mean) > 1e-12 && ++rounds < self->count);
}

/* Where X and Y are tied, X's phase is the one made zero. */
static void refer(const group *self, size_t wanted)
{
    size_t chosen = self->root;
    int best = -1;
    EACH_MEMBER(self, i) {
        aom_gain_state state = self->gains[i].state;
        int merit = 8 * (state != AOM_GAIN_MIXED) + 4 * (i / 2 + 1 == wanted) +
                    2 * (state != AOM_GAIN_FAINT) + !(i % 2);
        if (merit > best) {
            best = merit;
            chosen = i;
        }
    }
    turn_back(self, phase_of(&self->gains[chosen]));
    self->gains[chosen].value.im = 0;
    EACH_MEMBER(self, i)
        self->gains[i].reference = (uint16_t)(chosen / 2 + 1);
}

/* In each polarisation the largest group is 1, and the others follow by their first antennas. */
static void number_groups(const aom_solve_node *nodes, size_t count, aom_gain *gains)
{
    for (size_t p = 0; p < 2; p++) {
        uint16_t sizes[2 * AOM_MAX_ANTENNAS] = {0}, numbers[2 * AOM_MAX_ANTENNAS] = {0}, next = 1;
        size_t largest = 0;
        for (size_t i = p; i < count; i += 2)
            sizes[nodes[i].root] += nodes[i].live;
        for (size_t i = 0; i < count; i++)
            largest = sizes[i] > sizes[largest] ? i : largest;
        numbers[largest] = 1;
        for (size_t i = p; i < count; i += 2) {
            if (nodes[i].live && numbers[nodes[i].root] == 0)
                numbers[nodes[i].root] = ++next;
            gains[i].group = nodes[i].live ? numbers[nodes[i].root] : 0;
        }
    }
}

static void fix_phase(group self, unsigned hands, const aom_solve_options *options)
{
    self.hands = hands;
    if (options->zero_mean)
        centre(&self);
    else
        refer(&self, options->reference);
}

void aom_solve_conclude(aom_solve_block *block, size_t span, aom_gain *gains)
{
    const aom_solve_options *options = &block->plan->options;
    group each = {aom_solve_nodes(block, span), gains, 0, 2 * block->plan->antennas, BOTH};
    fill(block, span, gains);
    number_groups(each.nodes, each.count, gains);
    bool tied = aom_solve_is_tied(block, span);
    for (; block->fit.outcome != AOM_FIT_DIVERGED && each.root < each.count; each.root++) {
        const aom_solve_node *root = &each.nodes[each.root];
        if (!root->live || root->root != each.root)
            continue;
        if (root->side)
            balance(&each);
        if (root->tied && !tied) {
            fix_phase(each, ONLY_X, options);
            fix_phase(each, ONLY_Y, options);
        } else {
            fix_phase(each, BOTH, options);
        }
    }
}

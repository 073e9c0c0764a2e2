#include "sums.h"

#include "../engine/cpu/cpu.h"
#include "../engine/nn8.h"

#define AT_ONCE NN8_MOST_STRIP_PIXELS

static NN8_NOINLINE uint32_t stage_column(int8_t *staging, const int8_t *from, int32_t pitch, int32_t depth) {
    uint32_t total = 0;
    int32_t at = depth * pitch;
    do {
        total += staging[--depth] = from[at -= pitch];
    } while (depth);
    return total;
}

// Each column of the right matrix becomes a lane. What the left zero point takes from its sums goes in
// `terms`.
static NN8_NOINLINE void fill_panel(const nn8_matrices *job, const int8_t *columns, int32_t lanes,
                                    nn8_word *panel, int8_t *staging, uint32_t *terms) {
    int32_t depth = job->depth, quads = (depth + 3) >> 2;
    ((nn8_word *)staging)[quads - 1] = 0;
    for (int32_t lane = 0; lane < lanes; lane++) {
        uint32_t total = stage_column(staging, columns + lane, job->columns, depth);
        terms[lane] = (total - (uint32_t)depth * job->right_zero) * job->left_zero;
        nn8_widen(nn8_lane(panel, quads, lane), staging, quads, 1, 0);
    }
}

// Turn quads of values into stored weights. Returns the values' sum, and sets `extreme` if one is -128.
static NN8_NOINLINE uint32_t make_weights(nn8_word *quad, int32_t quads, uint32_t *extreme) {
    uint32_t total = -512u * quads, zeros = 0;
    for (nn8_word *end = quad + quads; quad != end;) {
        uint32_t values = *quad, weights = values ^ 0x80808080;
        *quad++ = weights;
        zeros |= (weights - 0x01010101) & values;
        total += ((weights & 0x00ff00ff) + (weights >> 8 & 0x00ff00ff)) * 0x10001 >> 16;
    }
    *extreme = zeros & 0x80808080;
    return total;
}

static NN8_NOINLINE void add_row(uint32_t *excess, const int8_t *values, int32_t lanes) {
    while (lanes--) {
        excess[lanes] += values[lanes];
    }
}

// The inner loops are not trusted with -128 twice in a quad. So all but the first become -127, and the
// column values that they meet are added to `excess`.
static NN8_NOINLINE void soften(const nn8_matrices *job, uint8_t *weights, const int8_t *columns,
                                int32_t lanes, uint32_t *excess) {
    for (int32_t first = 0; first < job->depth; first += 4) {
        uint32_t quad = *(nn8_word *)(weights + first);
        if ((quad - 0x01010101) & ~quad & 0x80808080) {
            for (int32_t k = first, seen = 0; k < first + 4; k++) {
                if (!weights[k] && seen++) {
                    weights[k] = 1;
                    add_row(excess, columns + k * job->columns, lanes);
                }
            }
        }
    }
}

static NN8_NOINLINE void subtract(nn8_int *sums, const uint32_t *excess, uint32_t row_term, int32_t lanes) {
    for (const uint32_t *end = excess + lanes; excess != end; sums++) {
        *sums = (int32_t)(*sums - *excess++ - row_term);
    }
}

void nn8_matrix_product(const nn8_matrices *job, const int8_t *left, const int8_t *right, void *result,
                        int32_t *scratch) {
    uint32_t column_terms[AT_ONCE], excess[AT_ONCE];
    nn8_int sums[AT_ONCE];
    int32_t quads = (job->depth + 3) >> 2;
    uint8_t *staging = (uint8_t *)(scratch + 2 * quads * job->strip);
    nn8_dot_job dot;
    dot.sums = sums, dot.panel = (nn8_word *)scratch, dot.quads = quads;
    dot.weights = staging, dot.weight_step = 4 * quads, dot.channels = 1;
    for (int32_t first = 0; first < job->columns; first += job->strip) {
        int32_t lanes = dot.lanes = nn8_min(job->strip, job->columns - first);
        fill_panel(job, right + first, lanes, (nn8_word *)scratch, (int8_t *)staging, column_terms);
        for (int32_t row = 0; row < job->rows; row++) {
            ((nn8_word *)staging)[quads - 1] = 0;
            nn8_move(staging, left + row * job->depth, job->depth);
            uint32_t extreme, row_term = make_weights((nn8_word *)staging, quads, &extreme) * job->right_zero;
            if (extreme) {
                nn8_move(excess, column_terms, 4 * lanes);
                soften(job, staging, right + first, lanes, excess);
            }
            nn8_dot(&dot);
            subtract(sums, extreme ? excess : column_terms, row_term, lanes);
            nn8_move((int8_t *)result + 4 * (row * job->columns + first), sums, 4 * lanes);
        }
    }
}

void nn8_requantize_rows(const nn8_rows *rows, const void *source, int8_t *result, int32_t *scratch) {
    nn8_int *sums = scratch;
    int32_t channels = rows->channels;
    nn8_requantize_job job;
    job.sums = sums, job.result_step = channels, job.runs = 1;
    job.sums_run_step = job.result_run_step = job.bias_step = job.scale_step = 0;
    for (int32_t i = 0; i < channels; i++) {
        const nn8_channel *channel = &rows->each[i];
        job.bias = &channel->bias, job.scale = &channel->multiplier;
        job.zero_point = channel->zero_point, job.low = channel->low, job.high = channel->high;
        for (int32_t row = 0; row < rows->rows; row += job.count) {
            int32_t at = row * channels + i;
            job.count = nn8_min(AT_ONCE, rows->rows - row), job.result = result + at;
            nn8_move_lines((int8_t *)sums, 4, (const int8_t *)source + 4 * at, 4 * channels, 4, job.count);
            nn8_requantize(&job);
        }
    }
}

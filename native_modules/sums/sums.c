#include "sums.h"

#include "../engine/cpu/cpu.h"
#include "../engine/nn8.h"

#define AT_ONCE NN8_MOST_STRIP_PIXELS

// Each column of the right matrix becomes a lane. What the left zero point takes from its sums goes in
// `terms`.
static NN8_NOINLINE void fill_panel(const nn8_matrices *job, const int8_t *columns, int32_t lanes,
                                    nn8_word *panel, int8_t *staging, uint32_t *terms) {
    int32_t depth = job->depth, quads = (depth + 3) >> 2, pitch = job->columns;
    ((nn8_word *)staging)[quads - 1] = 0;
    for (int32_t lane = 0; lane < lanes; lane++) {
        uint32_t total = 0;
        for (int32_t k = depth - 1; k >= 0; k--) {
            total += staging[k] = columns[k * pitch + lane];
        }
        terms[lane] = (total - (uint32_t)depth * job->right_zero) * job->left_zero;
        nn8_widen(nn8_lane(panel, quads, lane), staging, quads, 1, 0);
    }
}

// Store a row as weights and return its sum. The inner loops are not trusted with -128, so that is
// stored as -127, and the column values that it meets are added to `excess`.
static NN8_NOINLINE uint32_t stage_row(const nn8_matrices *job, const int8_t *row,
                                       const int8_t *columns, int32_t lanes, uint8_t *staging, uint32_t *excess) {
    uint32_t total = 0;
    for (int32_t k = job->depth - 1; k >= 0; k--) {
        int32_t weight = row[k] + 128;
        total += weight;
        if (!weight) {
            for (int32_t lane = 0; lane < lanes; lane++) {
                excess[lane] += columns[k * job->columns + lane];
            }
            weight = 1;
        }
        staging[k] = (uint8_t)weight;
    }
    return total - 128u * job->depth;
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
        ((nn8_word *)staging)[quads - 1] = 0x80808080;
        for (int32_t row = 0; row < job->rows; row++) {
            nn8_move(excess, column_terms, 4 * lanes);
            uint32_t row_term = stage_row(job, left + row * job->depth, right + first, lanes, staging, excess);
            row_term *= job->right_zero;
            nn8_dot(&dot);
            for (int32_t lane = lanes - 1; lane >= 0; lane--) {
                sums[lane] = sums[lane] - excess[lane] - row_term;
            }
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

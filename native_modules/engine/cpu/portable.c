// The inner loops in plain C. A widened quad is four int16 values, in order.

#include "../layout.h"
#include "cpu.h"

#define AFTER(type, pointer, bytes) ((type *)((uintptr_t)(pointer) + (intptr_t)(bytes)))
#define CHUNK 128  // Weights are widened this many at a time.

#ifndef NN8_OWN_WIDEN
void nn8_widen(nn8_word *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step) {
    nn8_half *to = (nn8_half *)lane;
    for (int32_t line = 0; line < lines; line++, to += 4 * quads) {
        for (int32_t i = 0; i < 4 * quads; i++) {
            to[i] = from[line * line_step + i];
        }
    }
}
#endif

#if !defined(NN8_OWN_DOT) || !defined(NN8_OWN_SLIDE)
// Four lanes at once, so that each value of the vector is loaded once for four products.
static inline void dot_group(nn8_int *sums, int32_t sum_step, const nn8_half *lane, int32_t length,
                             const nn8_half *vector, int32_t count, int add) {
    uint32_t a = 0, b = 0, c = 0, d = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t value = vector[i];
        a += value * lane[i];
        b += value * lane[length + i];
        c += value * lane[2 * length + i];
        d += value * lane[3 * length + i];
    }
    sums[0] = a + (add ? sums[0] : 0);
    sums[sum_step] = b + (add ? sums[sum_step] : 0);
    sums[2 * sum_step] = c + (add ? sums[2 * sum_step] : 0);
    sums[3 * sum_step] = d + (add ? sums[3 * sum_step] : 0);
}
#endif

#ifndef NN8_OWN_DOT
void nn8_dot(const nn8_dot_job *job) {
    const nn8_half *panel = (const nn8_half *)job->panel;
    int32_t length = 4 * job->quads, lanes = nn8_whole_words(job->lanes);
    nn8_half vector[CHUNK];
    for (int32_t channel = 0; channel < job->channels; channel++) {
        const uint8_t *weights = job->weights + channel * job->weight_step;
        for (int32_t done = 0; done < length; done += CHUNK) {
            int32_t count = nn8_min(CHUNK, length - done);
            for (int32_t i = 0; i < count; i++) {
                vector[i] = weights[done + i] - 128;
            }
            for (int32_t lane = 0; lane < lanes; lane += 4) {
                nn8_int *sums = job->sums + channel * lanes + lane;
                dot_group(sums, 1, panel + lane * length + done, length, vector, count, done);
            }
        }
    }
}
#endif

#ifndef NN8_OWN_SLIDE
void nn8_slide(const nn8_slide_job *job) {
    nn8_word column[NN8_MOST_NARROW_BYTES / 2];
    const int8_t *padding = (const int8_t *)&job->padding;
    int32_t line = job->line_quads, length = 4 * job->quads;
    if (job->above) {
        nn8_widen(column, padding, 1, job->above * line, 0);
    }
    if (job->inside) {
        nn8_widen(column + 2 * job->above * line, job->from, line, job->inside, job->line_step);
    }
    if (job->below) {
        nn8_widen(column + 2 * (job->above + job->inside) * line, padding, 1, job->below * line, 0);
    }
    for (int32_t window = 0; window < job->windows; window++) {
        const nn8_half *vector = (const nn8_half *)column + 4 * window * job->advance;
        for (int32_t lane = 0; lane < job->lanes; lane += 4) {
            const nn8_half *weights = (const nn8_half *)job->panel + lane * length;
            nn8_int *sums = job->sums + lane * job->windows + window;
            dot_group(sums, job->windows, weights, length, vector, length, 0);
        }
    }
}
#endif

#ifndef NN8_OWN_DENSE
void nn8_dense(const nn8_dense_job *job) {
    const int8_t *input = job->input;
    for (int32_t channel = 0; channel < job->channels; channel++) {
        const uint8_t *weights = job->weights + channel * job->weight_step;
        uint32_t sum = *AFTER(const nn8_int, job->starts, channel * job->start_step);
        for (int32_t i = 0; i < 4 * job->quads; i++) {
            sum += input[i] * (weights[i] - 128);
        }
        job->sums[channel] = sum;
    }
}
#endif

#ifndef NN8_OWN_REQUANTIZE
void nn8_requantize(const nn8_requantize_job *job) {
    int32_t zero_point = job->zero_point, count = job->count, step = job->result_step;
    int32_t low = job->low - zero_point, high = job->high - zero_point;
    for (int32_t run = 0; run < job->runs; run++) {
        const nn8_int *sums = AFTER(const nn8_int, job->sums, run * job->sums_run_step);
        const nn8_int *scale = AFTER(const nn8_int, job->scale, run * job->scale_step);
        uint32_t bias = *AFTER(const nn8_int, job->bias, run * job->bias_step);
        int8_t *result = job->result + run * job->result_run_step;
        int32_t multiplier = scale[0], left = nn8_max(scale[1], 0) & 31;
        int32_t right = -(uint32_t)nn8_min(scale[1], 0) & 31;
        for (int32_t i = 0; i < count; i++) {
            int32_t value = nn8_multiply_fraction((int32_t)((sums[i] + bias) << left), multiplier);
            result[i * step] = (int8_t)(nn8_clamp(nn8_divide_by_power(value, right), low, high) + zero_point);
        }
    }
}
#endif

#ifndef NN8_OWN_GATHER
void nn8_gather(const nn8_gather_job *job) {
    int32_t count = job->count, to_step = job->to_step, from_step = job->from_step;
    for (int32_t run = 0; run < job->runs; run++) {
        nn8_int *to = AFTER(nn8_int, job->to, run * job->to_run_step);
        const int8_t *from = job->from + run * job->from_run_step;
        for (int32_t i = 0; i < count; i++) {
            *AFTER(nn8_int, to, i * to_step) = from[i * from_step];
        }
    }
}
#endif

#ifndef NN8_OWN_TAPS
void nn8_taps(const nn8_taps_job *job) {
    for (int32_t pixel = 0; pixel < job->pixels; pixel++) {
        const int8_t *from = job->from + job->places[pixel];
        uint32_t sum = 0;
        for (int32_t tap = 0; tap < job->taps; tap++) {
            sum += from[job->table[2 * tap]] * (job->weights[tap] - 128);
        }
        job->sums[pixel] = sum;
    }
}
#endif

#ifndef NN8_OWN_FILTER_3X3
void nn8_filter_3x3(const nn8_filter_job *job) {
    int32_t w[3][3], count = job->count, pitch = job->runs + 2;
    for (int a = 0; a < 3; a++) {
        for (int b = 0; b < 3; b++) {
            w[a][b] = job->weights[a * job->down + b * job->across] - 128;
        }
    }
    nn8_int *sums = job->sums;
    for (int32_t run = 0; run < job->runs; run++) {
        // Each row is loaded once, and adds to the three sums that see it.
        int32_t oldest = 0, newer = 0;
        for (int32_t i = 0; i < count + 2; i++) {
            const nn8_int *x = job->plane + i * pitch + run;
            int32_t x0 = x[0], x1 = x[1], x2 = x[2];
            if (i >= 2) {
                *sums++ = oldest + x0 * w[2][0] + x1 * w[2][1] + x2 * w[2][2];
            }
            oldest = newer + x0 * w[1][0] + x1 * w[1][1] + x2 * w[1][2];
            newer = x0 * w[0][0] + x1 * w[0][1] + x2 * w[0][2];
        }
    }
}
#endif

#ifndef NN8_OWN_POOL
void nn8_keep_largest(const nn8_pool_job *job) {
    int8_t *to = job->to;
    int32_t size = job->size, last = job->taps - 1;
    const int8_t *a = job->from[0], *b = job->from[last > 0], *c = job->from[last - (last > 0)], *d = job->from[last];
    for (int32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->step, to += size) {
        for (int32_t i = 0; i < size; i++) {
            int32_t largest = nn8_max(nn8_max(a[at + i], b[at + i]), nn8_max(c[at + i], d[at + i]));
            to[i] = (int8_t)nn8_max(to[i], largest);
        }
    }
}

void nn8_add_up(const nn8_pool_job *job) {
    nn8_word *to = job->to;
    int32_t size = job->size;
    for (int32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->step, to += size) {
        const int8_t *const *from = job->from;
        if (job->taps == 4) {
            const int8_t *a = from[0] + at, *b = from[1] + at, *c = from[2] + at, *d = from[3] + at;
            for (int32_t i = 0; i < size; i++) {
                to[i] += a[i] + b[i] + c[i] + d[i];
            }
            continue;
        }
        for (int32_t tap = 0; tap < job->taps; tap++) {
            const int8_t *a = from[tap] + at;
            for (int32_t i = 0; i < size; i++) {
                to[i] += a[i];
            }
        }
    }
}
#endif

#ifndef NN8_OWN_BLEND
int32_t nn8_blend(const nn8_blend_job *job, int32_t count) {
    const int8_t *source = job->source, *other = job->other;
    int8_t *result = job->result;
    uint32_t start = job->start, source_weight = job->source_weight, other_weight = job->other_weight;
    int32_t low = job->low, high = job->high, doubt = job->doubt;
    while (--count >= 0) {
        int32_t sum = start + source[count] * source_weight + other[count] * other_weight;
        if ((sum & 0xffff) < doubt) {
            break;
        }
        result[count] = (int8_t)nn8_clamp(sum >> 16, low, high);
    }
    return count;
}
#endif

#ifndef NN8_OWN_MOVE_BLOCKS
void nn8_move_blocks(nn8_word *to, const nn8_word *from, int32_t blocks) {
    for (; blocks; blocks--, to += 4, from += 4) {
        uint32_t a = from[0], b = from[1], c = from[2], d = from[3];
        to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    }
}
#endif

#ifndef NN8_OWN_MOVE_SHORT_LINES
void nn8_move_short_lines(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step,
                          int32_t size, int32_t lines) {
    for (int32_t line = 0; line < lines; line++) {
        for (int32_t i = 0; i < size; i++) {
            to[line * to_step + i] = from[line * from_step + i];
        }
    }
}
#endif

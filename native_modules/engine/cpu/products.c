// The multiplying loops in plain C, for any 32-bit CPU.
//
// One multiply serves two lanes: a panel's word is x + (y << 16), with x from an even lane and y
// from the next. Two such products and HALF add up to a word whose halves do not interfere. Those
// words are totalled, and so are their top halves. The difference gives the even lane's sum.

#include "tiles.h"

#define HALF 0x8000

#ifndef NN8_OWN_WIDEN
void nn8_widen(void *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step) {
    for (;; from += line_step) {
        const int8_t *x = from, *end = from + 4 * quads;
        if (nn8_is_aligned(lane)) {
            nn8_int *to = lane;
            do {
                to[0] = x[0], to[2] = x[1], to[4] = x[2], to[6] = x[3];
            } while (to += 8, (x += 4) != end);
            lane = to;
        } else {
            nn8_half *to = lane;
            do {
                to[0] += x[0], to[4] += x[1], to[8] += x[2], to[12] += x[3];
            } while (to += 16, (x += 4) != end);
            lane = to;
        }
        if (!--lines) {
            return;
        }
    }
}
#endif

#if !defined(NN8_OWN_STAGE) && !defined(NN8_OWN_DOT)
void nn8_stage(nn8_word *staged, const uint8_t *from, int32_t step, int32_t quads, uint32_t flip) {
    for (const uint8_t *end = from + 4 * quads; from != end; from += 4) {
        NN8_UNROLLED
        for (int32_t i = 0; i < NN8_TILE_VECTORS; i++) {
            *staged++ = *NN8_AFTER(const nn8_word, from, i * step) ^ flip;
        }
    }
}
#endif

#if !defined(NN8_OWN_THIN_TILE) && !defined(NN8_OWN_DOT)
void nn8_thin_tile(const nn8_tile_job *job) {
    nn8_int *sums = job->sums;
    for (int32_t group = 0; group < job->groups; group++) {
        const nn8_word *x = NN8_AFTER(const nn8_word, job->panel, group * job->group_step);
        const int8_t *w = (const int8_t *)job->staged;
        uint32_t total[] = {0, 0}, top[] = {0, 0};
        for (int32_t quads = job->quads; quads; quads--, w += 4 * NN8_TILE_VECTORS, x += 8) {
            NN8_UNROLLED
            for (int32_t i = 0; i < 4; i++) {
                int32_t pair = i & 1, k = i & 2;
                uint32_t both = x[2 * k + pair] * w[k] + x[2 * k + 2 + pair] * w[k + 1] + HALF;
                total[pair] += both, top[pair] += (int32_t)both >> 16;
            }
        }
        NN8_UNROLLED
        for (int32_t i = 0; i < 4; i++, sums = NN8_AFTER(nn8_int, sums, job->lane_step)) {
            uint32_t sum = i & 1 ? top[i / 2] : total[i / 2] - (top[i / 2] << 16) - 2 * HALF * job->quads;
            *sums = job->add ? *sums + sum : sum;
        }
    }
}
#endif

#ifndef NN8_OWN_DENSE
#define EVEN_BYTES 0x00ff00ff

// A quad of input, made ready for stored weights. Where an input is negative its size is used, with
// 255 less the weight. With nothing negative, the top half of (a + (b << 16)) * (d + (c << 16)) is
// exactly a * c + b * d.
typedef struct {
    uint32_t flip, even, odd;
} sizes;

static inline uint32_t swap_halves(uint32_t word) {
    return word << 16 | word >> 16;
}

// Returns what the products will add up to if every weight is zero.
static inline uint32_t find_sizes(sizes *to, const nn8_word *input, int32_t quads) {
    uint32_t excess = 0;
    for (const sizes *end = to + quads; to != end; to++) {
        uint32_t word = *input++, signs = word >> 7 & 0x01010101, flip = 255 * signs;
        uint32_t size = swap_halves((word ^ flip) + signs), even = size & EVEN_BYTES, odd = size >> 8 & EVEN_BYTES;
        to->flip = flip, to->even = even, to->odd = odd;
        word = flip ^ 0x80808080;
        excess += ((word & EVEN_BYTES) * even >> 16) + ((word >> 8 & EVEN_BYTES) * odd >> 16);
    }
    return excess;
}

// A few quads of input stay in registers while every channel goes by.
static inline void add_quads(const nn8_dense_job *job, const sizes *input, int32_t first, int32_t quads) {
    const nn8_word *weights = (const nn8_word *)job->weights + first;
    int32_t step = job->weight_step;
    nn8_word *sums = (nn8_word *)job->sums, *end = sums + job->channels;
    sizes x[4];
    NN8_UNROLLED
    for (int32_t i = 0; i < quads; i++) {
        x[i].flip = input[first + i].flip, x[i].even = input[first + i].even, x[i].odd = input[first + i].odd;
    }
    do {
        uint32_t sum = *sums;
        NN8_UNROLLED
        for (int32_t i = 0; i < quads; i++) {
            uint32_t word = weights[i] ^ x[i].flip;
            sum += ((word & EVEN_BYTES) * x[i].even >> 16) + ((word >> 8 & EVEN_BYTES) * x[i].odd >> 16);
        }
        *sums++ = sum, weights = NN8_AFTER(const nn8_word, weights, step);
    } while (sums != end);
}

void nn8_dense(const nn8_dense_job *job) {
    sizes input[NN8_DENSE_QUADS];
    uint32_t excess = find_sizes(input, (const nn8_word *)job->input, job->quads);
    const nn8_int *start = job->starts;
    int32_t step = job->start_step, done = 0;
    for (nn8_int *sums = job->sums, *end = sums + job->channels; sums != end; sums++) {
        *sums = *start - excess, start = NN8_AFTER(const nn8_int, start, step);
    }
    for (; done + 4 <= job->quads; done += 4) {
        add_quads(job, input, done, 4);
    }
    for (; done < job->quads; done++) {
        add_quads(job, input, done, 1);
    }
}
#endif

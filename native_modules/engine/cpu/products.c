// The multiplying loops in plain C, for any 32-bit CPU.
//
// One multiply serves two lanes: a panel's word is x + (y << 16), with x from an even lane and y
// from the next. Two such products and HALF add up to a word whose halves do not interfere. Those
// words are totalled, and so are their top halves. The difference gives the even lane's sum.

#include "tiles.h"

#define HALF 0x8000

#ifndef NN8_OWN_WIDEN
void nn8_widen(void *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step) {
    int32_t size = 4 * quads;
    if (nn8_is_aligned(lane)) {
        for (nn8_int *to = lane;; from += line_step) {
            const int8_t *x = from, *end = from + size;
            do {
                to[0] = x[0], to[2] = x[1], to[4] = x[2], to[6] = x[3];
                to += 8, x += 4;
                NN8_AS_IT_IS(to, x);
            } while (x != end);
            if (!--lines) {
                return;
            }
        }
    }
    for (nn8_half *to = lane;; from += line_step) {
        const int8_t *x = from, *end = from + size;
        do {
            to[0] += x[0], to[4] += x[1], to[8] += x[2], to[12] += x[3];
            to += 16, x += 4;
            NN8_AS_IT_IS(to, x);
        } while (x != end);
        if (!--lines) {
            return;
        }
    }
}
#endif

#if !defined(NN8_OWN_STAGE) && !defined(NN8_OWN_DOT)
static inline void stage_rows(nn8_word *staged, const uint8_t *from, int32_t step, uint32_t flip, int32_t rows) {
    NN8_UNROLLED
    for (int32_t i = 0; i < NN8_TILE_VECTORS; i++, from = NN8_AFTER(uint8_t, from, step)) {
        NN8_UNROLLED
        for (int32_t row = 0; row < rows; row++) {
            staged[row * NN8_TILE_VECTORS + i] = ((const nn8_word *)from)[row] ^ flip;
        }
    }
}

void nn8_stage(nn8_word *staged, const uint8_t *from, int32_t step, int32_t quads, uint32_t flip) {
    const uint8_t *end = from + 4 * quads;
    if (quads & 1) {
        stage_rows(staged, from, step, flip, 1);
        staged += NN8_TILE_VECTORS, from += 4;
    }
    for (; from != end; staged += 2 * NN8_TILE_VECTORS, from += 8) {
        stage_rows(staged, from, step, flip, 2);
    }
}
#endif

#if !defined(NN8_OWN_THIN_TILE) && !defined(NN8_OWN_DOT)
void nn8_thin_tile(const nn8_tile_job *job) {
    nn8_int *sums = job->sums;
    for (int32_t group = 0; group < job->groups; group++) {
        const nn8_word *x = NN8_AFTER(const nn8_word, job->panel, group * job->group_step);
        const int8_t *w = (const int8_t *)job->staged, *end = w + 4 * NN8_TILE_VECTORS * job->quads;
        uint32_t halves = 2u * HALF * job->quads, total[] = {-halves, -halves}, top[] = {0, 0};
        do {
            NN8_UNROLLED
            for (int32_t i = 0; i < 4; i++) {
                int32_t pair = i & 1, k = i & 2;
                uint32_t both = x[2 * k + pair] * w[k] + x[2 * k + 2 + pair] * w[k + 1] + HALF;
                total[pair] += both, top[pair] += (int32_t)both >> 16;
                NN8_AS_IT_IS(total[pair], top[pair]);
            }
        } while (x += 8, (w += 4 * NN8_TILE_VECTORS) != end);
        uint32_t a = total[0] - (top[0] << 16), b = top[0], c = total[1] - (top[1] << 16), d = top[1];
        int32_t step = job->lane_step >> 2;
        if (job->add) {
            a += sums[0], b += sums[1], c += sums[2], d += sums[3];
        }
        sums[0] = a, sums[step] = b, sums[2 * step] = c, sums[3 * step] = d, sums += 4 * step;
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

#ifdef __XTENSA__
#define ODD_SHIFT 8
#else
#define ODD_SHIFT 0  // A long multiply can take the odd bytes where they are.
#endif

static inline uint32_t quad_product(const sizes *x, uint32_t weights) {
    weights ^= x->flip;
    uint32_t odd = ODD_SHIFT ? (weights >> 8 & EVEN_BYTES) * x->odd >> 16
                             : (uint32_t)((uint64_t)(weights & ~EVEN_BYTES) * x->odd >> 32) & 0xffff;
    return ((weights & EVEN_BYTES) * x->even >> 16) + odd;
}

// Returns what the products will add up to if every weight is zero.
static inline uint32_t find_sizes(sizes *to, const nn8_word *input, int32_t quads) {
    uint32_t excess = 0;
    const sizes *end = to + quads;
    do {
        uint32_t word = *input++, signs = word >> 7 & 0x01010101;
        to->flip = 255 * signs;
        word = (word ^ to->flip) + signs;
        word = word << 16 | word >> 16;
        to->even = word & EVEN_BYTES, to->odd = (word & ~EVEN_BYTES) >> ODD_SHIFT;
        excess += quad_product(to, 0x80808080);
    } while (++to != end);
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
            sum += quad_product(&x[i], weights[i]);
        }
        *sums++ = sum, weights = NN8_AFTER(const nn8_word, weights, step);
    } while (sums != end);
}

static NN8_NOINLINE void many_channels(const nn8_dense_job *job) {
    sizes input[NN8_DENSE_QUADS];
    int32_t quads = job->quads, step = job->start_step, done = 0;
    uint32_t excess = find_sizes(input, (const nn8_word *)job->input, quads);
    const nn8_int *start = job->starts;
    nn8_int *sums = job->sums, *end = sums + job->channels;
    do {
        *sums = *start - excess, start = NN8_AFTER(const nn8_int, start, step);
    } while (++sums != end);
    for (; done + 4 <= quads; done += 4) {
        add_quads(job, input, done, 4);
    }
    for (; done < quads; done++) {
        add_quads(job, input, done, 1);
    }
}

// Too few to repay the preparing. The last stands in for any that are missing.
static inline void four_channels(const nn8_dense_job *job) {
    const uint8_t *weights[4];
    uint32_t sums[4], total = 0;
    int32_t last = job->channels - 1;
    NN8_UNROLLED
    for (int32_t i = 0; i < 4; i++) {
        weights[i] = job->weights + nn8_min(i, last) * job->weight_step, sums[i] = 0;
    }
    const int8_t *x = job->input, *end = x + 4 * job->quads;
    do {
        NN8_UNROLLED
        for (int32_t k = 0; k < 4; k++) {
            int32_t value = *x++;
            total += value;
            NN8_UNROLLED
            for (int32_t i = 0; i < 4; i++) {
                sums[i] += value * *weights[i]++;
            }
        }
    } while (x != end);
    const uint32_t found[] = {sums[0], sums[1], sums[2], sums[3]};
    for (int32_t i = 0; i <= last; i++) {
        job->sums[i] = *NN8_AFTER(const nn8_int, job->starts, i * job->start_step) + found[i] - 128 * total;
    }
}

void nn8_dense(const nn8_dense_job *job) {
    if (job->channels <= 4) {
        four_channels(job);
    } else {
        many_channels(job);
    }
}
#endif

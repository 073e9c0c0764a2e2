// The ESP32's and the S3's MAC16 unit multiplies, accumulates and loads its next operand in one
// instruction, inside a loop that costs nothing. `ldinc` moves its pointer first, and then loads.
//
// A widened value is the top byte of a 16-bit half, which needs no sign extension. A quad's first
// word has bytes 0 and 2, and its second has bytes 1 and 3.

#include "../column.h"
#ifdef NN8_XTENSA_MAC16

#define TOP_BYTES 0xff00ff00
#define CHUNK 96  // Quads. The sum of 128 would not fit the 40-bit accumulator.

static inline void widen_words(nn8_word *to, const nn8_word *from, int32_t quads, uint32_t flip) {
#define WIDEN_QUAD(i) word = from[i] ^ flip, to[2 * i] = word << 8 & TOP_BYTES, to[2 * i + 1] = word & TOP_BYTES
    uint32_t word;
    if (quads & 1) {
        WIDEN_QUAD(0), from++, to += 2;
    }
    for (quads >>= 1; quads; quads--, from += 2, to += 4) {
        WIDEN_QUAD(0), WIDEN_QUAD(1);
    }
}

void nn8_widen(void *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step) {
    for (nn8_word *to = lane; lines; lines--, to += 2 * quads, from = NN8_AFTER(int8_t, from, line_step)) {
        if (nn8_is_aligned(from)) {
            widen_words(to, (const nn8_word *)from, quads, 0);
            continue;
        }
        const uint8_t *x = (const uint8_t *)from;
        for (nn8_word *word = to; word != to + 2 * quads; word += 2, x += 4) {
            word[0] = x[0] << 8 | (uint32_t)x[2] << 24, word[1] = x[1] << 8 | (uint32_t)x[3] << 24;
        }
    }
}

// Lanes times a vector. m0 and m1 hold the vector's words, and m2 and m3 the lane's. The last quad
// stands apart, so that it fetches the vector's start and nothing past the panel's end.
#define LANE_PRODUCTS(finish) \
    "   ssai 16\n" \
    "   mov %[v], %[vector]\n" \
    "   ldinc m0, %[v]\n" \
    "   ldinc m1, %[v]\n" \
    "1: ldinc m2, %[lane]\n" \
    "   ldinc m3, %[lane]\n" \
    "   mul.dd.ll m0, m2\n" \
    "   loopnez %[rounds], 2f\n" \
    "   mula.dd.hh.ldinc m0, %[v], m0, m2\n" \
    "   mula.dd.ll.ldinc m2, %[lane], m1, m3\n" \
    "   mula.dd.hh.ldinc m1, %[v], m1, m3\n" \
    "   mula.dd.ll.ldinc m3, %[lane], m0, m2\n" \
    "2: mov %[v], %[vector]\n" \
    "   mula.dd.hh.ldinc m0, %[v], m0, m2\n" \
    "   mula.dd.ll m1, m3\n" \
    "   mula.dd.hh.ldinc m1, %[v], m1, m3\n" \
    "   rsr %[sum], acclo\n" \
    "   rsr %[top], acchi\n" \
    "   src %[sum], %[top], %[sum]\n" finish \
    "   s32i %[sum], %[sums], 0\n" \
    "   add %[sums], %[sums], %[step]\n" \
    "   bne %[sums], %[end], 1b\n"
#define LANE_OUTPUTS [v] "=&r"(v), [sum] "=&r"(sum), [top] "=&r"(top), [lane] "+&r"(lane), [sums] "+&r"(sums)
#define LANE_INPUTS [vector] "r"((uintptr_t)vector - 4), [rounds] "r"(quads - 1), [step] "r"(step), [end] "r"(end)

static inline void set_products(nn8_int *sums, int32_t step, nn8_int *end, const nn8_word *panel,
                                const nn8_word *vector, int32_t quads) {
    uintptr_t v, sum, top, lane = (uintptr_t)panel - 4;
    __asm__ volatile(LANE_PRODUCTS("") : LANE_OUTPUTS : LANE_INPUTS : "acc", "memory");
}

// For part of each lane: `skip` bytes lie between one's end and the next one's start.
static inline void add_products(nn8_int *sums, int32_t step, nn8_int *end, const nn8_word *panel,
                                const nn8_word *vector, int32_t quads, int32_t skip) {
    uintptr_t v, sum, top, lane = (uintptr_t)panel - 4;
    __asm__ volatile(LANE_PRODUCTS("   l32i %[top], %[sums], 0\n"
                                   "   add %[lane], %[lane], %[skip]\n"
                                   "   add %[sum], %[sum], %[top]\n")
                     : LANE_OUTPUTS
                     : LANE_INPUTS, [skip] "r"(skip)
                     : "acc", "memory");
}

void nn8_dot(const nn8_dot_job *job) {
    nn8_word vector[2 * CHUNK];
    nn8_int *sums = job->sums;
    const nn8_word *weights = (const nn8_word *)job->weights;
    int32_t quads = nn8_min(CHUNK, job->quads);
    for (int32_t channels = job->channels; channels; channels--) {
        nn8_int *end = sums + job->lanes;
        if (quads == job->quads) {
            widen_words(vector, weights, quads, 0x80808080);
            set_products(sums, 4, end, job->panel, vector, quads);
        } else {
            nn8_repeat((nn8_word *)sums, 0, job->lanes);
            for (int32_t done = 0; done < job->quads; done += CHUNK) {
                int32_t count = nn8_min(CHUNK, job->quads - done);
                widen_words(vector, weights + done, count, 0x80808080);
                add_products(sums, 4, end, job->panel + 2 * done, vector, count, 8 * (job->quads - count));
            }
        }
        sums += nn8_whole_words(job->lanes), weights = NN8_AFTER(nn8_word, weights, job->weight_step);
    }
}

void nn8_slide(const nn8_slide_job *job) {
    // The bytes lie in the second half, and are widened over themselves.
    nn8_word column[NN8_MOST_NARROW_BYTES / 2], *bytes = column + NN8_MOST_NARROW_BYTES / 4;
    widen_words(column, bytes, nn8_copy_column(job, bytes) - bytes, 0);
    int32_t windows = job->windows, span = windows * job->lanes;
    const nn8_word *vector = column;
    for (nn8_int *sums = job->sums, *last = sums + windows; sums != last; sums++, vector += 2 * job->advance) {
        set_products(sums, 4 * windows, sums + span, job->panel, vector, job->quads);
    }
}

#define DENSE_QUAD(offset) \
    "   l32i %[odd], %[w], " #offset "\n" \
    "   and %[even], %[odd], %[mask]\n" \
    "   mula.da.ll m0, %[even]\n" \
    "   mula.da.hh.ldinc m0, %[x], m0, %[even]\n" \
    "   srli %[odd], %[odd], 8\n" \
    "   and %[odd], %[odd], %[mask]\n" \
    "   mula.da.ll m1, %[odd]\n" \
    "   mula.da.hh.ldinc m1, %[x], m1, %[odd]\n"

// 256 times the input . weights as they are stored, which is 128 too high, less `start`.
static inline int32_t dense_sum(const nn8_word *input, const void *w, int32_t quads, int32_t start) {
    uintptr_t x = (uintptr_t)input - 4, even, odd;
    __asm__ volatile("   wsr %[start], acclo\n"
                     "   ldinc m0, %[x]\n"
                     "   ldinc m1, %[x]\n"
                     "   bbci %[quads], 0, 1f\n" DENSE_QUAD(0)
                     "   addi %[w], %[w], 4\n"
                     "1: loopnez %[pairs], 2f\n" DENSE_QUAD(0) DENSE_QUAD(4)
                     "   addi %[w], %[w], 8\n"
                     "2: rsr %[even], acclo\n"
                     : [x] "+&r"(x), [w] "+&r"(w), [even] "=&r"(even), [odd] "=&r"(odd)
                     : [start] "r"(start), [quads] "r"(quads), [pairs] "r"(quads >> 1), [mask] "r"(~TOP_BYTES)
                     : "acc", "memory");
    return (int32_t)even;
}

void nn8_dense(const nn8_dense_job *job) {
    nn8_word input[2 * NN8_DENSE_QUADS + 2];  // The loop fetches a quad ahead.
    int32_t quads = job->quads;
    widen_words(input, (const nn8_word *)job->input, quads, 0);
    uint32_t excess = 0;
    for (const nn8_half *x = (nn8_half *)input, *end = x + 4 * quads; x != end; x += 4) {
        excess += x[0] + x[1] + x[2] + x[3];
    }
    const uint8_t *weights = job->weights;
    const nn8_int *start = job->starts;
    for (nn8_int *sums = job->sums, *end = sums + job->channels; sums != end; sums++) {
        *sums = (uint32_t)*start + (dense_sum(input, weights, quads, -128 * excess) >> 8);
        start = NN8_AFTER(nn8_int, start, job->start_step), weights += job->weight_step;
    }
}

#define MOST_TAPS 128

int nn8_taps_in_rows(const nn8_taps_job *job) {
    int32_t weights[MOST_TAPS + 1], taps = job->taps;  // The loop fetches one ahead.
    if (job->row_taps < 2 || taps > MOST_TAPS) {
        return 0;
    }
    const uint8_t *stored = job->weights;
    for (int32_t i = 0; i < taps; i++) {
        weights[i] = stored[i] - 128;
    }
    const nn8_int *places = job->places;
    nn8_int *sums = job->sums;
    uintptr_t x, w;
    __asm__ volatile("1: l32i %[x], %[places], 0\n"
                     "   movi %[w], 0\n"
                     "   wsr %[w], acclo\n"
                     "   mov %[w], %[weights]\n"
                     "   ldinc m2, %[w]\n"
                     "   add %[x], %[x], %[from]\n"
                     "2: loop %[row_taps], 3f\n"
                     "   ldinc m0, %[x]\n"
                     "   mula.dd.ll.ldinc m2, %[w], m0, m2\n"
                     "3: add %[x], %[x], %[skip]\n"
                     "   bne %[w], %[last], 2b\n"
                     "   rsr %[x], acclo\n"
                     "   addi %[places], %[places], 4\n"
                     "   s32i %[x], %[sums], 0\n"
                     "   addi %[sums], %[sums], 4\n"
                     "   bne %[sums], %[end], 1b\n"
                     : [x] "=&r"(x), [w] "=&r"(w), [places] "+&r"(places), [sums] "+&r"(sums)
                     : [weights] "r"((uintptr_t)weights - 4), [last] "r"(weights + taps),
                       [from] "r"((uintptr_t)job->from - 4), [row_taps] "r"(job->row_taps),
                       [skip] "r"(job->row_step - 4 * job->row_taps), [end] "r"(sums + job->pixels)
                     : "acc", "memory");
    return 1;
}

static inline uint32_t weight_pair(uint8_t low, uint8_t high) {
    return ((low | high << 16) + 0x7f807f80) ^ 0x80008000;
}

// This goes along the plane's rows. Each row's pointer steps back once and on twice for a sum, and
// so reads its three words with no instruction of its own.
void nn8_filter_3x3(const nn8_filter_job *job) {
    int32_t across = job->across, pitch = job->runs + 2;
    const uint8_t *u = job->weights, *v = u + job->down, *w = v + job->down;
    uint32_t first = weight_pair(u[0], v[0]), second = weight_pair(w[0], u[across]);
    uint32_t third = weight_pair(v[across], w[across]), fourth = weight_pair(u[2 * across], v[2 * across]);
    const nn8_int *top = job->plane + 1, *middle = top + pitch, *bottom = middle + pitch;
    nn8_int *sums = job->sums;
    uintptr_t sum;
    __asm__ volatile("   wsr %[first], m2\n"
                     "   wsr %[second], m3\n"
                     :
                     : [first] "r"(first), [second] "r"(second));
    for (nn8_int *end = sums + job->count; sums != end; sums++, top += 3, middle += 3, bottom += 2) {
        nn8_int *to = sums;
        __asm__ volatile("   lddec m0, %[top]\n"
                         "   lddec m1, %[middle]\n"
                         "   loop %[runs], 1f\n"
                         "   mul.dd.ll m0, m2\n"
                         "   lddec m0, %[bottom]\n"
                         "   mula.dd.lh.ldinc m1, %[top], m1, m2\n"
                         "   mula.dd.ll.ldinc m0, %[middle], m0, m3\n"
                         "   mula.dd.lh.ldinc m1, %[bottom], m1, m3\n"
                         "   mula.da.ll.ldinc m0, %[top], m0, %[third]\n"
                         "   mula.da.lh.ldinc m1, %[middle], m1, %[third]\n"
                         "   mula.da.ll.ldinc m0, %[bottom], m0, %[fourth]\n"
                         "   mula.da.lh.lddec m1, %[middle], m1, %[fourth]\n"
                         "   mula.da.ll.lddec m0, %[top], m0, %[last]\n"
                         "   rsr %[sum], acclo\n"
                         "   s32i %[sum], %[to], 0\n"
                         "   add %[to], %[to], %[step]\n"
                         "1:\n"
                         : [top] "+&r"(top), [middle] "+&r"(middle), [bottom] "+&r"(bottom), [to] "+&r"(to),
                           [sum] "=&r"(sum)
                         : [runs] "r"(pitch - 2), [step] "r"(4 * job->count), [third] "r"(third),
                           [fourth] "r"(fourth), [last] "r"(w[2 * across] - 128)
                         : "acc", "memory");
    }
}
#endif

// Arm's DSP instructions, on a Cortex-M4, M7 or M33: SMLAD adds two products of 16-bit halves.
//
// A widened quad's first word has bytes 0 and 2, and its second has bytes 1 and 3.

#include "../tiles.h"
#ifdef NN8_ARM_DSP

#include <arm_acle.h>

typedef struct __attribute__((packed, may_alias)) {
    uint32_t word;
} unaligned;

static inline uint32_t even_bytes(uint32_t word) {
    return __sxtb16(word);
}

static inline uint32_t odd_bytes(uint32_t word) {
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(word) : "r"(word));
    return word;
}

static inline uint32_t halves(uint32_t low, uint32_t high) {
    __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(low) : "r"(low), "r"(high));
    return low;
}

void nn8_widen(void *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step) {
    for (nn8_word *to = lane; lines; lines--, from = NN8_AFTER(int8_t, from, line_step)) {
        const unaligned *x = (const unaligned *)from, *end = x + quads;
        if (quads & 1) {
            uint32_t word = x++->word;
            to[0] = even_bytes(word), to[4] = odd_bytes(word), to += 8;
        }
        for (; x != end; x += 2, to += 16) {
            uint32_t first = x[0].word, second = x[1].word;
            to[0] = even_bytes(first), to[4] = odd_bytes(first);
            to[8] = even_bytes(second), to[12] = odd_bytes(second);
        }
    }
}

// A row has both vectors' first words, then both second words.
void nn8_stage(nn8_word *staged, const uint8_t *from, int32_t step, int32_t quads, uint32_t flip) {
    const nn8_word *x = (const nn8_word *)from, *y = NN8_AFTER(nn8_word, x, step);
    do {
        register uint32_t first __asm__("r4"), second __asm__("r5"), third __asm__("r6"), fourth __asm__("r8");
        uint32_t a = *x++ ^ flip, b = *y++ ^ flip;
        first = even_bytes(a), second = even_bytes(b), third = odd_bytes(a), fourth = odd_bytes(b);
        __asm__ volatile("stm %0!, {r4-r6, r8}" : "+r"(staged) : "r"(first), "r"(second), "r"(third), "r"(fourth) : "memory");
    } while (--quads);
}

void nn8_thin_tile(const nn8_tile_job *job) {
    nn8_int *sums = job->sums;
    for (int32_t group = 0; group < job->groups; group++) {
        const nn8_word *x = NN8_AFTER(const nn8_word, job->panel, group * job->group_step);
        int32_t total[] = {0, 0, 0, 0};
        for (const nn8_word *w = job->staged, *end = w + 4 * job->quads; w != end; w += 4, x += 8) {
            NN8_UNROLLED
            for (int32_t i = 0; i < 4; i++) {
                total[i] = __smlad(x[4 + i], w[2], __smlad(x[i], w[0], total[i]));
            }
        }
        NN8_UNROLLED
        for (int32_t i = 0; i < 4; i++, sums = NN8_AFTER(nn8_int, sums, job->lane_step)) {
            *sums = job->add ? (uint32_t)*sums + total[i] : (uint32_t)total[i];
        }
    }
}

void nn8_dense_widened(const nn8_dense_job *job, const nn8_word *input);

void nn8_dense(const nn8_dense_job *job) {
    nn8_word input[2 * NN8_DENSE_QUADS], *to = input;
    for (const nn8_word *x = (const nn8_word *)job->input, *end = x + job->quads; x != end; to += 2) {
        uint32_t word = *x++;
        to[0] = even_bytes(word), to[1] = odd_bytes(word);
    }
    nn8_dense_widened(job, input);
}

// Each row is loaded once, and adds to the three sums that see it.
void nn8_filter_3x3(const nn8_filter_job *job) {
    int32_t count = job->count, pitch = job->runs + 2, across = job->across;
    const uint8_t *u = job->weights, *v = u + job->down, *w = v + job->down;
    uint32_t top = halves(u[0] - 128, u[across] - 128), middle = halves(v[0] - 128, v[across] - 128);
    uint32_t bottom = halves(w[0] - 128, w[across] - 128);
    uint32_t ends = halves(u[2 * across] - 128, v[2 * across] - 128), last = w[2 * across] - 128;
    nn8_int *sums = job->sums;
    for (const nn8_int *column = job->plane, *stop = column + job->runs; column != stop; column++) {
        const nn8_int *x = column + pitch;
        uint32_t two = halves(x[0], x[1]);
        int32_t oldest = __smlabb(column[2], ends, __smuad(halves(column[0], column[1]), top));
        int32_t newer = __smlabb(x[2], ends, __smuad(two, top));
        oldest = __smlabt(x[2], ends, __smlad(two, middle, oldest));
        for (nn8_int *end = sums + count; sums != end;) {
            x += pitch;
            int32_t third = x[2];
            two = halves(x[0], x[1]);
            *sums++ = __smlabb(third, last, __smlad(two, bottom, oldest));
            oldest = __smlabt(third, ends, __smlad(two, middle, newer));
            newer = __smlabb(third, ends, __smuad(two, top));
        }
    }
}
#endif

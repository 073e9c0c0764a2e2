// What both front ends need, without the division or bit counting that a Cortex-M0+ lacks.

#ifndef KWS_ARITHMETIC_H
#define KWS_ARITHMETIC_H

#include "frontend.h"

#define KWS_INLINE static inline __attribute__((always_inline))

KWS_INLINE int bit_length(uint32_t value) {
    int length = 0;
    #pragma GCC unroll 5
    for (int i = 4; i >= 0; i--) {
        if (value >> (1 << i)) {
            value >>= 1 << i;
            length += 1 << i;
        }
    }
    return length + (int)value;
}

KWS_INLINE int32_t clamp(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

// The square root, rounded down, of a value below 2^30. What is left over stays in *value.
KWS_INLINE uint32_t square_root(uint32_t *value) {
    // Of 16 to 64 times 2^24. A line between two of them is at most three too low.
    static const uint16_t roots[] = {
        16384, 16888, 17377, 17854, 18317, 18770, 19211, 19643, 20066, 20480, 20885, 21283, 21673,
        22057, 22434, 22805, 23170, 23529, 23883, 24232, 24576, 24914, 25249, 25579, 25905, 26227,
        26545, 26859, 27169, 27476, 27780, 28080, 28377, 28672, 28963, 29251, 29536, 29819, 30099,
        30376, 30651, 30924, 31194, 31461, 31727, 31990, 32251, 32510, 32768,
    };
    uint32_t rest = *value, scaled = rest;
    if (rest == 0) {
        return 0;
    }
    int shift = 0;
    #pragma GCC unroll 4
    for (int i = 3; i >= 0; i--) {
        if (scaled >> (30 - (2 << i)) == 0) {
            scaled <<= 2 << i;
            shift += 1 << i;
        }
    }
    const uint16_t *point = roots + ((scaled >> 24) - 16);
    uint32_t root = (point[0] + ((point[1] - point[0]) * (scaled << 8 >> 16) >> 16)) >> shift;
    for (rest -= root * root; rest > 2 * root; root++) {
        rest -= 2 * root + 1;
    }
    *value = rest;
    return root;
}

// Q16, of a value above 0. The interpolation is as weak as TensorFlow's, to give its bits.
KWS_INLINE uint32_t log2_fixed(const kws_tables *tables, uint32_t value) {
    int whole = bit_length(value) - 1;
    int32_t fraction = (value << (31 - whole)) >> 15 & 0xffff;
    const int16_t *point = tables->logarithm + (fraction >> 9);
    return (whole << 16) + fraction + point[0] + ((point[1] - point[0]) * (fraction & 511) >> 16);
}

// Walks the mel triangles from the lowest up. Each rises over one run of bins and falls over the next.
typedef struct {
    const uint32_t *value;
    const int16_t *weight;
    int32_t rising_upper, rising_lower;
} kws_bank;

// Takes the next run and returns the triangle that ends there. All values add up to less than 2^30.
KWS_INLINE kws_sum next_band(kws_bank *bank, int width) {
    const uint32_t *value = bank->value, *end = value + width;
    const int16_t *weight = bank->weight;
    int32_t total = 0, upper = 0, lower = 0;
    while (value != end) {
        uint32_t v = *value++, w = (uint16_t)*weight++;
        total += v;
        upper += w * (v >> 12);
        lower += w * (v << 20 >> 20);
    }
    int32_t band_lower = bank->rising_lower + lower;
    kws_sum band = {bank->rising_upper + upper + (band_lower >> 12), band_lower & 4095};
    *bank = (kws_bank) {value, weight, total - upper, -lower};
    return band;
}

KWS_INLINE kws_bank start_bank(const kws_state *state, const kws_tables *tables) {
    kws_bank bank = {state->energies + tables->first_bin, tables->weights, 0, 0};
    next_band(&bank, tables->widths[0]);
    return bank;
}

#endif

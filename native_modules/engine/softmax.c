// Operations over each run of `depth` values.

#include "arithmetic.h"
#include "nn8.h"

// 1 / (1 + fraction), in 31 bits, by three rounds of Newton's method.
static int32_t reciprocal(uint32_t fraction) {
    int32_t half = (int32_t)(fraction >> 1) + (1 << 30);
    int32_t estimate = 1515870810 + nn8_fraction_of(-1010580540, half);  // 48/17 - 32/17 * half
    for (int i = 0; i < 3; i++) {
        int32_t error = (1 << 29) - nn8_fraction_of(estimate, half);
        estimate += 4 * nn8_fraction_of(error, estimate);
    }
    return estimate >= 1 << 30 ? INT32_MAX : 2 * estimate;
}

static int32_t first_largest(const int8_t *values, int32_t count) {
    int32_t best = 0;
    for (int32_t i = 1; i < count; i++) {
        best = values[i] > values[best] ? i : best;
    }
    return best;
}

void nn8_softmax(const void *record, const nn8_part *part) {
    const nn8_runs_step *step = record;
    // The compiler has tabulated exp(value - largest), for as long as it is above zero.
    const uint8_t *table = part->other;
    for (int32_t run = part->first; run < part->last; run++) {
        const int8_t *values = part->source + run * step->depth;
        int32_t largest = values[first_largest(values, step->depth)], shift = 35;
        uint32_t total = 0;
        for (int32_t i = 0; i < step->depth; i++) {
            int32_t below = (uint8_t)(largest - values[i]);
            if (below < step->entries) {
                total += (nn8_load(table + 4 * below) + (1 << 11)) >> 12;
            }
        }
        total += !total;
        for (int32_t bits = 16; bits; bits >>= 1) {
            if (!(total >> (32 - bits))) {
                total <<= bits, shift -= bits;
            }
        }
        int32_t share = reciprocal(total - (1u << 31));
        for (int32_t i = 0; i < step->depth; i++) {
            int32_t value = 0, below = (uint8_t)(largest - values[i]);
            if (below < step->entries && shift < 32) {
                value = nn8_divide_by_power(nn8_fraction_of(nn8_load(table + 4 * below), share), shift);
            }
            part->result[run * step->depth + i] = (int8_t)(nn8_clamp(value, 0, 255) - 128);
        }
    }
}

NN8_SMALL void nn8_arg_max(const void *record, const nn8_part *part) {
    const nn8_runs_step *step = record;
    for (int32_t run = part->first; run < part->last; run++) {
        nn8_store(part->result + 4 * run, first_largest(part->source + run * step->depth, step->depth));
    }
}

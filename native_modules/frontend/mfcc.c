// MFCCs as MLPerf Tiny's DS-CNN was trained on. Its clips were scaled to a peak of 1; here the
// loudest recent sample stands in for that peak.

#include "arithmetic.h"

enum {
    BINS = 128, // Up to 4 kHz.
    FLOOR = 5103, // -log2(1e-6) in Q8: what TensorFlow adds before the logarithm.
};

// Returns the window's own peak.
static int32_t follow_peak(kws_state *state) {
    int32_t high = 0;
    #pragma GCC unroll 4
    for (int i = 0; i < KWS_WINDOW; i++) {
        int32_t sample = state->history[i];
        if (__builtin_expect((uint32_t)(sample + high) > 2 * (uint32_t)high, 0)) {
            high = sample < 0 ? -sample : sample;
        }
    }
    int32_t peak = state->peak - (state->peak * state->peak_decay >> 16);
    peak = peak > high ? peak : high;
    state->peak = peak > state->least_peak ? peak : state->least_peak;
    return high;
}

static __attribute__((noinline)) int32_t correlate(const int32_t *levels, const int16_t *cosines, int k) {
    int32_t sum = 0;
    for (int band = 0, angle = k; band < KWS_BANDS / 2; band++) {
        sum += levels[band] * cosines[angle];
        angle += 2 * k;
        if (angle >= KWS_COSINES) {
            angle -= KWS_COSINES;
        }
    }
    return sum;
}

void kws_mfcc_frame(kws_state *state, const kws_tables *tables, int8_t *frame) {
    // Quiet windows keep the fraction bits that the microfrontend drops.
    int kept_bits = clamp(15 - bit_length(follow_peak(state)), 0, 12), shift;
    kws_spectrum(state, tables, 12 - kept_bits, &shift);
    for (int bin = 1; bin <= BINS; bin++) {
        uint32_t rest = state->energies[bin], root = square_root(&rest);
        state->energies[bin] = root + (rest > root);
    }

    // The transform divided by 2^9, and the sums below keep 8 fraction bits.
    int32_t scale = log2_fixed(tables, state->peak) + (kept_bits + shift + 8 - 9) * 65536;
    kws_bank bank = start_bank(state, tables);
    for (int band = 0; band < KWS_BANDS; band++) {
        kws_sum sum = next_band(&bank, tables->widths[band + 1]);
        uint32_t magnitude = sum.upper << 8 | sum.lower >> 4;
        int32_t level = magnitude ? (((int32_t)log2_fixed(tables, magnitude) - scale + 128) >> 8) + FLOOR : 0;
        state->bands[band] = level > 0 ? level : 0;
    }

    // Even cosines are symmetric about the middle band and odd ones antisymmetric.
    int32_t folded[2][KWS_BANDS / 2];
    for (int band = 0; band < KWS_BANDS / 2; band++) {
        int32_t low = state->bands[band], high = state->bands[KWS_BANDS - 1 - band];
        folded[0][band] = low + high - 2 * FLOOR;
        folded[1][band] = low - high;
    }
    for (int k = 0; k < KWS_COEFFICIENTS; k++) {
        int32_t sum = correlate(folded[k & 1], tables->cosines, k);
        int32_t steps = ((sum >> 14) * state->multiplier + (1 << 18)) >> 19;
        frame[k] = (int8_t)(clamp(steps + state->zero_level, 0, 255) - 128);
    }
}

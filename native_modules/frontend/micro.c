// TensorFlow's microfrontend at its default settings: mel bands, noise subtraction, a gain for
// each band that follows its noise, and a logarithm.

#include "arithmetic.h"

enum {
    // Q14. How fast the noise estimate follows, and the share of a band that is always kept.
    EVEN_SMOOTHING = 409,
    ODD_SMOOTHING = 983,
    LEAST_SHARE = 819,
    HALF_LN2 = 22713, // Q16.
    FULL_LEVEL = 664, // The least level that gives 127.
    LEVEL_TO_STEPS = 403056, // 256 / 666 in Q20.
};

KWS_INLINE uint32_t band_amplitude(kws_sum sum) {
    uint32_t rest = sum.upper, root = square_root(&rest);
    #pragma GCC unroll 6
    for (int shift = 10; shift >= 0; shift -= 2) {
        uint32_t trial = root * 4 + 1;
        rest = rest << 2 | (sum.lower >> shift & 3);
        root <<= 1;
        if (rest >= trial) {
            rest -= trial;
            root++;
        }
    }
    return root + (rest > root && root != 0xffff); // TensorFlow does not round up to 2^16.
}

KWS_INLINE uint32_t subtract_noise(uint32_t *noise, uint32_t signal, int32_t smoothing) {
    int32_t scaled = signal << 10, change = scaled - (int32_t)*noise;
    *noise += (change >> 14) * smoothing + ((change & 16383) * smoothing >> 14);
    int32_t above = (scaled - (int32_t)*noise) >> 10, least = signal * LEAST_SHARE >> 14;
    return above > least ? above : least;
}

KWS_INLINE uint32_t apply_gain(const kws_tables *tables, uint32_t noise, uint32_t signal) {
    int length = bit_length(noise);
    const int16_t *terms = tables->gains[length];
    int32_t x = (noise << 1 << (31 - length)) >> 21 & 1023;
    uint32_t gain = terms[0] + ((((terms[2] * x >> 5) + terms[1] * 32) * x + 16384) >> 15);
    uint32_t ratio = (signal >> 6) * gain + ((signal & 63) * gain >> 6);
    return ratio < 8192 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
}

KWS_INLINE uint32_t log_level(const kws_tables *tables, uint32_t value) {
    if (value == 0) {
        return 0;
    }
    uint32_t log2 = log2_fixed(tables, value << 3);
    uint32_t natural = (log2 >> 16) * 2 * HALF_LN2 + (((log2 & 0xffff) * HALF_LN2 + 16384) >> 15);
    return (natural + 512) >> 10;
}

void kws_micro_frame(kws_state *state, const kws_tables *tables, int8_t *frame) {
    int shift;
    kws_spectrum(state, tables, 12, &shift);
    kws_bank bank = start_bank(state, tables);
    for (int band = 0; band < KWS_BANDS; band++) {
        state->bands[band] = band_amplitude(next_band(&bank, tables->widths[band + 1])) >> shift;
    }
    for (int band = 0; band < KWS_BANDS; band++) {
        uint32_t *noise = state->noise + band;
        uint32_t signal = subtract_noise(noise, state->bands[band], band & 1 ? ODD_SMOOTHING : EVEN_SMOOTHING);
        uint32_t level = log_level(tables, apply_gain(tables, *noise, signal));
        state->bands[band] = level;
        frame[band] = level >= FULL_LEVEL ? 127 : (int)((level * LEVEL_TO_STEPS + (1 << 19)) >> 20) - 128;
    }
}

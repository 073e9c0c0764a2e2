// The power spectrum of one window. It rounds at every point where KISS FFT's 16-bit transform
// does, because TensorFlow's features depend on that.

#include "arithmetic.h"

KWS_INLINE int32_t round_q15(int32_t value) {
    return (value + 16384) >> 15;
}

KWS_INLINE int32_t quarter(int32_t value) {
    return round_q15(value * 8191);
}

KWS_INLINE int32_t half(int32_t value) {
    return round_q15(value * 16383);
}

// Returns the bitwise or of the magnitudes, which is as long as the largest.
static uint32_t apply_window(kws_state *state, const kws_tables *tables, int shift) {
    uint32_t bits = 0;
    for (int i = 0; i < KWS_WINDOW; i++) {
        int32_t value = state->history[i] * tables->window[i] >> shift;
        state->windowed[i] = (int16_t)value;
        bits |= value < 0 ? -value : value;
    }
    for (int i = KWS_WINDOW; i < 2 * KWS_POINTS; i++) {
        state->windowed[i] = 0;
    }
    return bits & 32767; // TensorFlow overlooks -32768.
}

// Scales the samples up and lays them out in base-4 digit-reversed order.
static void shuffle(kws_state *state, int shift) {
    const kws_complex *pairs = (const kws_complex *)state->windowed;
    for (int i = 0; i < KWS_POINTS; i++) {
        kws_complex *point = state->points + ((i & 3) << 6 | (i & 12) << 2 | (i & 48) >> 2 | i >> 6);
        point->real = (int16_t)((uint32_t)pairs[i].real << shift);
        point->imaginary = (int16_t)((uint32_t)pairs[i].imaginary << shift);
    }
}

KWS_INLINE void rotate(kws_complex point, kws_complex twiddle, int32_t *real, int32_t *imaginary) {
    int32_t x = quarter(point.real), y = quarter(point.imaginary);
    *real = round_q15(x * twiddle.real - y * twiddle.imaginary);
    *imaginary = round_q15(x * twiddle.imaginary + y * twiddle.real);
}

KWS_INLINE void store(kws_complex *point, int32_t real, int32_t imaginary) {
    point->real = (int16_t)real;
    point->imaginary = (int16_t)imaginary;
}

void kws_butterflies(kws_complex *points, int count, int groups, const kws_complex *twiddles) {
    for (kws_complex *end = points + count; points != end; points++, twiddles += 3 * groups) {
        kws_complex *p = points;
        for (int group = 0; group < groups; group++, p += 4 * count) {
            int32_t ar = quarter(p->real), ai = quarter(p->imaginary), br, bi, cr, ci, dr, di;
            rotate(p[count], twiddles[0], &br, &bi);
            rotate(p[2 * count], twiddles[1], &cr, &ci);
            rotate(p[3 * count], twiddles[2], &dr, &di);
            store(p, ar + cr + (br + dr), ai + ci + (bi + di));
            store(p + count, ar - cr + (bi - di), ai - ci - (br - dr));
            store(p + 2 * count, ar + cr - (br + dr), ai + ci - (bi + di));
            store(p + 3 * count, ar - cr - (bi - di), ai - ci + (br - dr));
        }
    }
}

KWS_INLINE uint32_t energy(int32_t real, int32_t imaginary) {
    real >>= 1;
    imaginary >>= 1;
    return real * real + imaginary * imaginary;
}

// The even and odd samples went in as real and imaginary parts. This takes their spectra apart.
static void split(kws_state *state, const kws_tables *tables) {
    for (int k = 1; k <= KWS_POINTS / 2; k++) {
        kws_complex low = state->points[k], high = state->points[KWS_POINTS - k];
        kws_complex twiddle = tables->split_twiddles[k - 1];
        int32_t lr = half(low.real), li = half(low.imaginary);
        int32_t hr = half(high.real), hi = half((int16_t)-high.imaginary);
        int32_t x = lr - hr, y = li - hi;
        int32_t tr = (int16_t)round_q15(x * twiddle.real - y * twiddle.imaginary);
        int32_t ti = (int16_t)round_q15(x * twiddle.imaginary + y * twiddle.real);
        state->energies[k] = energy(lr + hr + tr, li + hi + ti);
        state->energies[KWS_POINTS - k] = energy(lr + hr - tr, ti - (li + hi));
    }
}

void kws_spectrum(kws_state *state, const kws_tables *tables, int window_shift, int *shift) {
    *shift = 15 - bit_length(apply_window(state, tables, window_shift));
    shuffle(state, *shift);
    for (int count = 1, groups = KWS_POINTS / 4; groups; count <<= 2, groups >>= 2) {
        kws_butterflies(state->points, count, groups, tables->butterfly_twiddles[0]);
    }
    split(state, tables);
}

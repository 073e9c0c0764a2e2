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
    #pragma GCC unroll 4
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

typedef struct {
    int32_t real, imaginary;
} wide_complex;

KWS_INLINE void store(kws_complex *point, int32_t real, int32_t imaginary) {
    point->real = (int16_t)real;
    point->imaginary = (int16_t)imaginary;
}

KWS_INLINE void combine(kws_complex *points, int apart, wide_complex a, wide_complex b, wide_complex c, wide_complex d) {
    wide_complex sum = {a.real + c.real, a.imaginary + c.imaginary};
    wide_complex less = {a.real - c.real, a.imaginary - c.imaginary};
    wide_complex odd = {b.real + d.real, b.imaginary + d.imaginary};
    wide_complex turned = {b.imaginary - d.imaginary, d.real - b.real};
    store(points, sum.real + odd.real, sum.imaginary + odd.imaginary);
    store(points + apart, less.real + turned.real, less.imaginary + turned.imaginary);
    store(points + 2 * apart, sum.real - odd.real, sum.imaginary - odd.imaginary);
    store(points + 3 * apart, less.real - turned.real, less.imaginary - turned.imaginary);
}

KWS_INLINE wide_complex scaled_quarter(const kws_complex *point, int shift) {
    return (wide_complex) {
        quarter((int16_t)((uint32_t)(uint16_t)point->real << shift)),
        quarter((int16_t)((uint32_t)(uint16_t)point->imaginary << shift)),
    };
}

// Its twiddles are all 1. It also scales the samples up, and puts them in digit-reversed order.
static __attribute__((noinline)) void first_stage(const kws_complex *pairs, kws_complex *points, int shift) {
    for (int i = 0; i < KWS_POINTS / 4; i++, points += 4) {
        const kws_complex *p = pairs + ((i & 3) << 4 | (i & 12) | i >> 4);
        combine(points, 1, scaled_quarter(p, shift), scaled_quarter(p + 64, shift),
            scaled_quarter(p + 128, shift), scaled_quarter(p + 192, shift));
    }
}

#ifndef __ARM_ARCH_6M__

KWS_INLINE wide_complex rotate(kws_complex point, kws_complex twiddle) {
    int32_t x = quarter(point.real), y = quarter(point.imaginary);
    return (wide_complex) {
        round_q15(x * twiddle.real - y * twiddle.imaginary),
        round_q15(x * twiddle.imaginary + y * twiddle.real),
    };
}

void kws_butterflies(kws_complex *points, int count, int groups, const kws_complex *twiddles) {
    for (kws_complex *end = points + count; points != end; points++, twiddles += 3 * groups) {
        for (int at = 0; at < KWS_POINTS; at += 4 * count) {
            kws_complex *p = points + at;
            combine(p, count, (wide_complex) {quarter(p->real), quarter(p->imaginary)},
                rotate(p[count], twiddles[0]), rotate(p[2 * count], twiddles[1]),
                rotate(p[3 * count], twiddles[2]));
        }
    }
}

#endif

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
    first_stage((const kws_complex *)state->windowed, state->points, *shift);
    for (int count = 4, groups = KWS_POINTS / 16; groups; count <<= 2, groups >>= 2) {
        kws_butterflies(state->points, count, groups, tables->butterfly_twiddles[0]);
    }
    split(state, tables);
}

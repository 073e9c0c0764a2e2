// The power spectrum of one window. It rounds at every point where KISS FFT's 16-bit transform
// does, because TensorFlow's features depend on that.

#include "arithmetic.h"

enum {
    QUARTER = 8191,
    HALF = 16383,
};

#ifndef __ARM_ARCH_6M__

KWS_INLINE int32_t round_q15(int32_t value) {
    return (value + 16384) >> 15;
}

uint32_t kws_apply_window(const int16_t *samples, const int16_t *window, int shift, int16_t *windowed) {
    uint32_t bits = 0;
    #pragma GCC unroll 4
    for (int i = 0; i < KWS_WINDOW; i++) {
        int32_t value = samples[i] * window[i] >> shift;
        windowed[i] = (int16_t)value;
        bits |= value < 0 ? -value : value;
    }
    return bits;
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

KWS_INLINE wide_complex scaled(kws_complex point, int32_t factor) {
    return (wide_complex) {round_q15(point.real * factor), round_q15(point.imaginary * factor)};
}

KWS_INLINE wide_complex rotate(wide_complex point, kws_complex twiddle) {
    return (wide_complex) {
        round_q15(point.real * twiddle.real - point.imaginary * twiddle.imaginary),
        round_q15(point.real * twiddle.imaginary + point.imaginary * twiddle.real),
    };
}

void kws_first_stage(const kws_complex *pairs, kws_complex *points, int32_t factor) {
    for (int i = 0; i < KWS_POINTS / 4; i++, points += 4) {
        const kws_complex *p = pairs + ((i & 3) << 4 | (i & 12) | i >> 4);
        combine(points, 1, scaled(p[0], factor), scaled(p[64], factor), scaled(p[128], factor), scaled(p[192], factor));
    }
}

void kws_butterflies(kws_complex *points, int count, int groups, const kws_complex *twiddles) {
    for (kws_complex *end = points + count; points != end; points++, twiddles += 3 * groups) {
        for (int at = 0; at < KWS_POINTS; at += 4 * count) {
            kws_complex *p = points + at;
            combine(p, count, scaled(p[0], QUARTER),
                rotate(scaled(p[count], QUARTER), twiddles[0]),
                rotate(scaled(p[2 * count], QUARTER), twiddles[1]),
                rotate(scaled(p[3 * count], QUARTER), twiddles[2]));
        }
    }
}

KWS_INLINE uint32_t energy(int32_t real, int32_t imaginary) {
    real >>= 1;
    imaginary >>= 1;
    return real * real + imaginary * imaginary;
}

void kws_split(kws_complex *points, const kws_complex *twiddles) {
    uint32_t *energies = (uint32_t *)points;
    for (int k = 1; k <= KWS_POINTS / 2; k++) {
        kws_complex mirrored = points[KWS_POINTS - k];
        wide_complex low = scaled(points[k], HALF);
        wide_complex high = scaled((kws_complex) {mirrored.real, (int16_t)-mirrored.imaginary}, HALF);
        wide_complex odd = rotate((wide_complex) {low.real - high.real, low.imaginary - high.imaginary}, twiddles[k - 1]);
        int32_t real = low.real + high.real, imaginary = low.imaginary + high.imaginary;
        energies[k] = energy(real + (int16_t)odd.real, imaginary + (int16_t)odd.imaginary);
        energies[KWS_POINTS - k] = energy(real - (int16_t)odd.real, (int16_t)odd.imaginary - imaginary);
    }
}

#endif

void kws_spectrum(kws_state *state, const kws_tables *tables, int window_shift, int *shift) {
    uint32_t bits = kws_apply_window(state->history, tables->window, window_shift, state->windowed);
    *shift = 15 - bit_length(bits & 32767);
    if (bits >> 15 && *shift) {
        // TensorFlow overlooks -32768 as it chooses the shift, which then makes that 0.
        for (int i = 0; i < KWS_WINDOW; i++) {
            state->windowed[i] = state->windowed[i] == -32768 ? 0 : state->windowed[i];
        }
    }
    kws_first_stage((const kws_complex *)state->windowed, state->points, QUARTER << *shift);
    for (int count = 4, groups = KWS_POINTS / 16; groups; count <<= 2, groups >>= 2) {
        kws_butterflies(state->points, count, groups, tables->butterfly_twiddles[0]);
    }
    kws_split(state->points, tables->split_twiddles);
}

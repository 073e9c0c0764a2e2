// 16 kHz samples to frames of int8 features, in integers. Needs no heap, libc or globals.
// lib/kws/kernels.py is the same arithmetic in Python, under the same names.

#ifndef KWS_FRONTEND_H
#define KWS_FRONTEND_H

#include <stdint.h>

enum {
    KWS_WINDOW = 480,
    KWS_POINTS = 256, // Of the complex transform, which takes the samples in pairs.
    KWS_BANDS = 40,
    KWS_MOST_BINS = 240,
    KWS_COEFFICIENTS = 10,
    KWS_COSINES = 160,
};

// Pointers to the tables and the state come from Python arrays of another type.
typedef struct __attribute__((may_alias)) {
    int16_t real, imaginary;
} kws_complex;

// As tools/nn8_build/audio_tables.py lays them out.
typedef struct {
    int16_t window[KWS_WINDOW];
    kws_complex butterfly_twiddles[KWS_POINTS / 4][3];
    kws_complex split_twiddles[KWS_POINTS / 2];
    int16_t logarithm[130];
    int16_t first_bin;
    int16_t widths[KWS_BANDS + 1];
    int16_t weights[KWS_MOST_BINS];
    union {
        int16_t gains[32][3];
        int16_t cosines[KWS_COSINES];
    };
} kws_tables;

// Python sets and reads the fields down to `noise`, at the same word offsets in every back end.
typedef struct {
    int32_t filled; // Samples in `history`.
    int32_t step;
    int32_t channels; // KWS_BANDS for the microfrontend, KWS_COEFFICIENTS for MFCCs.
    int32_t peak; // MFCC: the level that counts as 1.
    int32_t least_peak;
    int32_t peak_decay; // Q16, a frame.
    int32_t multiplier; // MFCC: from the DCT's result to int8 steps, Q13.
    int32_t zero_level; // MFCC: the zero point plus 128.
    uint32_t bands[KWS_BANDS];
    uint32_t noise[KWS_BANDS];
    int16_t history[KWS_WINDOW];
    int16_t windowed[2 * KWS_POINTS]; // Beyond the window it stays 0.
    union {
        kws_complex points[KWS_POINTS];
        uint32_t energies[KWS_POINTS];
    };
} kws_state;

// A band's weighted sum, upper * 4096 + lower.
typedef struct {
    uint32_t upper, lower;
} kws_sum;

// How a microphone's 32-bit words become samples.
typedef struct {
    uint32_t shift, mask, flip; // The reading, in offset binary, is (word >> shift & mask) ^ flip.
    int32_t gain; // Q8.
    int32_t offset; // The readings' running mean, Q10; 0 until the first arrives.
    int32_t clipped; // How many samples of the last call were.
    uint32_t changes; // Not 0 if that call's readings differed.
} kws_conditioner;

// Returns the number of frames written.
int kws_feed(kws_state *state, const kws_tables *tables, const int16_t *samples, int count, int8_t *frames);
void kws_condition(kws_conditioner *conditioner, const uint32_t *words, int count, int16_t *samples);

// Windows `history`, scales it up by 2^*shift to fill 16 bits, and leaves `energies`.
void kws_spectrum(kws_state *state, const kws_tables *tables, int window_shift, int *shift);
void kws_micro_frame(kws_state *state, const kws_tables *tables, int8_t *frame);
void kws_mfcc_frame(kws_state *state, const kws_tables *tables, int8_t *frame);

// Returns the bitwise or of the results' magnitudes, which is as long as the largest.
uint32_t kws_apply_window(const int16_t *samples, const int16_t *window, int shift, int16_t *windowed);
// The butterflies whose twiddles are all 1. They also put the pairs in digit-reversed order, and
// multiply them by a Q15 factor.
void kws_first_stage(const kws_complex *pairs, kws_complex *points, int32_t factor);
// `groups` runs of `count` radix-4 butterflies, whose points are `count` apart.
void kws_butterflies(kws_complex *points, int count, int groups, const kws_complex *twiddles);
// The even and odd samples went in as real and imaginary parts. This takes their spectra apart,
// and replaces every point but the first with its energy.
void kws_split(kws_complex *points, const kws_complex *twiddles);

#endif

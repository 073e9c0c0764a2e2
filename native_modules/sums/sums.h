// The two halves of a layer, for callers who want the int32 sums between them. They run on the
// engine's inner loops, but no model needs them, so they are a module of their own.
//
// lib/nn8/layers/sums.py checks the sizes. Only scratch needs to be aligned.

#ifndef NN8_SUMS_H
#define NN8_SUMS_H

#include <stdint.h>

// `strip` columns are done at once: a multiple of four, up to NN8_MOST_STRIP_PIXELS.
typedef struct {
    int32_t rows, depth, columns, left_zero, right_zero, strip;
} nn8_matrices;

// (left - left_zero) times (right - right_zero). Scratch is (2 * strip + 1) * whole_words(depth) bytes.
void nn8_matrix_product(const nn8_matrices *job, const int8_t *left, const int8_t *right, void *result,
                        int32_t *scratch);

typedef struct {
    int32_t bias, zero_point, low, high, multiplier, shift;
} nn8_channel;

typedef struct {
    int32_t rows, channels;
    nn8_channel each[];
} nn8_rows;

// Scratch is NN8_MOST_STRIP_PIXELS words.
void nn8_requantize_rows(const nn8_rows *rows, const void *sums, int8_t *result, int32_t *scratch);

#endif

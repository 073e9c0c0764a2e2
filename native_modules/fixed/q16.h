// Q16.16 fixed point. Each result is exact, then rounded to the nearest with halves away from zero,
// then clipped. lib/nn8/fixed/__init__.py checks sizes and divisors.

#ifndef NN8_Q16_H
#define NN8_Q16_H

#include <stdint.h>

enum { Q16_ADD, Q16_SUBTRACT, Q16_MULTIPLY, Q16_DIVIDE };

// A `b_step` of 0 repeats b's one value.
void q16_each(int operation, const int32_t *a, const int32_t *b, int32_t *result, int32_t count,
              int32_t b_step);

void q16_matmul(const int32_t *a, const int32_t *b, int32_t *result, int32_t rows, int32_t depth,
                int32_t columns);

typedef struct {
    int32_t height, width, lines, taps, same;
} q16_geometry;

void q16_conv2d(const int32_t *image, const int32_t *kernel, int32_t *result, const q16_geometry *shape);

#endif

// Generated from lib/nn8/layout.py by `python -m nn8_build.layout_header`.

#ifndef NN8_LAYOUT_H
#define NN8_LAYOUT_H

#define NN8_VERSION 1
#define NN8_CONSTANTS 0
#define NN8_ARENA 1
#define NN8_STATE 2
#define NN8_UINT8S 3
#define NN8_FLOATS 4
#define NN8_INT32S 5
#define NN8_SCRATCH 6
#define NN8_PAGE 7
#define NN8_SPACES 8
#define NN8_CONVOLUTION 0
#define NN8_NARROW_CONVOLUTION 1
#define NN8_DEPTHWISE 2
#define NN8_MAX_POOL 3
#define NN8_AVERAGE_POOL 4
#define NN8_SUM 5
#define NN8_ADD 6
#define NN8_SUBTRACT 7
#define NN8_MULTIPLY 8
#define NN8_PRELU 9
#define NN8_MINIMUM 10
#define NN8_MAXIMUM 11
#define NN8_LOOKUP 12
#define NN8_SOFTMAX 13
#define NN8_ARG_MAX 14
#define NN8_QUANTIZE 15
#define NN8_DEQUANTIZE 16
#define NN8_MOVE 17
#define NN8_COPY 18
#define NN8_SLIDE 19
#define NN8_KEEP 20
#define NN8_MOST_STRIP_PIXELS 64
#define NN8_MOST_NARROW_DEPTH 96
#define NN8_MOST_NARROW_BYTES 512
#define NN8_MOST_NARROW_SUMS 256
#define NN8_HEADER_WORDS 14

#ifndef __ASSEMBLER__
#include <stdint.h>

typedef struct {
    int32_t kind, items, strip, source, other, result, zero_point, low, high, multiplier, shift,
    height, width, channels, out_width, out_channels, kernel_y, kernel_x, stride_y, stride_x,
    dilation_y, dilation_x, pad_y, pad_x, offset, per_channel, extreme, plane;
} nn8_window_step;

typedef struct {
    int32_t kind, items, strip, source, other, result, zero_point, low, high, multiplier, shift,
    other_size, source_zero, other_zero, source_multiplier, source_shift, other_multiplier,
    other_shift;
} nn8_binary_step;

typedef struct {
    int32_t kind, items, strip, source, other, result, depth, entries;
} nn8_runs_step;

typedef struct {
    int32_t kind, items, strip, source, other, result, zero_point, mantissa, exponent;
} nn8_floats_step;

typedef struct {
    int32_t kind, items, strip, source, other, result, count1, count2, count3, source0, source1,
    source2, source3, result0, result1, result2, result3;
} nn8_copy_step;

typedef struct {
    int32_t kind, first, last, period, rate, item_bytes;
} nn8_keep_step;

#endif
#endif

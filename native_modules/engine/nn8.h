// The engine. It uses no heap, libc, floats or globals, and up to 3 KB of a board's stack.
//
// Nothing here checks a step: lib/nn8/loader/check.py has done so. Steps and scratch must be aligned to
// four bytes; everything else may lie anywhere.

#ifndef NN8_H
#define NN8_H

#include "layout.h"

#define NN8_ALL_CHANNELS (1 << 26)

// A step's operands as pointers, and the share of its work to do.
// A part that starts past channel 0 must lie within one strip, and must follow the part that did
// that strip's earlier channels, because scratch carries over. Only CONVOLUTION and DEPTHWISE steps
// can be split by channel. NARROW_CONVOLUTION takes the two for a range of output columns.
typedef struct {
    const int8_t *source;
    const uint8_t *other;
    int8_t *result;
    int32_t *scratch;
    int32_t first, last, first_channel, last_channel;
} nn8_part;

// A kernel for each kind of step. `step` points to the record of that kind.
void nn8_convolution(const void *step, const nn8_part *part);
void nn8_narrow_convolution(const void *step, const nn8_part *part);
// The same as nn8_convolution, if the source is one pixel and the window 1x1 with no padding.
void nn8_dense_layer(const void *step, const nn8_part *part);
// Must follow any of those three if the step is `extreme`.
void nn8_repair(const void *step, const nn8_part *part);
void nn8_depthwise(const void *step, const nn8_part *part);
void nn8_pool(const void *step, const nn8_part *part);      // MAX_POOL to SUM.
void nn8_binary(const void *step, const nn8_part *part);    // ADD to MAXIMUM.
void nn8_lookup(const void *step, const nn8_part *part);
void nn8_softmax(const void *step, const nn8_part *part);
void nn8_arg_max(const void *step, const nn8_part *part);
void nn8_quantize(const void *step, const nn8_part *part);
void nn8_dequantize(const void *step, const nn8_part *part);
void nn8_move_step(const void *step, const nn8_part *part);
void nn8_copy(const void *step, const nn8_part *part);

// `spaces` has NN8_SPACES entries. `frames` is how far the window has slid since the last run.
void nn8_run(const int32_t *steps, int32_t words, uint8_t *const *spaces, int32_t frames);
void nn8_run_part(const int32_t *step, uint8_t *const *spaces, nn8_part *part);

static inline uint8_t *nn8_address(uint8_t *const *spaces, int32_t operand) {
    return (uint8_t *)((uintptr_t)spaces[operand & (NN8_SPACES - 1)] + (intptr_t)(operand >> 3));
}

void nn8_move(void *to, const void *from, int32_t size);  // They may overlap.
void nn8_move_lines(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step, int32_t size,
                    int32_t lines);
void nn8_fill(void *to, int32_t byte, int32_t size);
int nn8_same(const void *one, const void *other, int32_t size);

#endif

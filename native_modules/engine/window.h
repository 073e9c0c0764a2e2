// What the kernels that slide a window have in common.

#ifndef NN8_WINDOW_H
#define NN8_WINDOW_H

#include "cpu/cpu.h"
#include "nn8.h"

// Sums wait on the stack, this many at most, between a dot product and requantisation.
#define NN8_MOST_SUMS 256

// Of `count` taps along one axis, the first `before` see padding and the next `inside` do not.
typedef struct {
    int32_t before, inside;
} nn8_span;

static inline nn8_span nn8_clip(int32_t start, int32_t count, int32_t dilation, int32_t size) {
    int32_t before = -start, end = size - start;
    if (dilation > 1) {
        before = before > 0 ? (int32_t)nn8_divide(before + dilation - 1, dilation) : 0;
        end = end > (count - 1) * dilation ? count : end > 0 ? (int32_t)nn8_divide(end + dilation - 1, dilation) : 0;
    }
    before = nn8_clamp(before, 0, count);
    return (nn8_span){before, nn8_clamp(end, before, count) - before};
}

// In an output channel's record, the bytes before its weights. The bias is the last four.
static inline int32_t nn8_head_bytes(const nn8_window_step *step) {
    return step->per_channel ? 12 : 4;
}

static inline int32_t nn8_record_bytes(const nn8_window_step *step, int32_t depth) {
    return nn8_head_bytes(step) + nn8_whole_words(depth);
}

// Copy the `lines` lines of a window whose corner is at (y, x), with padding, `pitch` bytes apart.
void nn8_copy_window(const nn8_window_step *step, const int8_t *source, int32_t y, int32_t x,
                     int32_t lines, int8_t *to, int32_t pitch);

// Requantize with the biases and scales in channel records, which may be unaligned. Each run has
// the next record, `record_step` bytes on. The job's other pointers and counts are the caller's.
void nn8_finish(const nn8_window_step *step, nn8_requantize_job *job, const uint8_t *record,
                int32_t record_step);

// Requantize adjacent sums into adjacent bytes, all alike. `range` is a step's zero_point, low, high.
void nn8_requantize_all(const nn8_int *sums, int32_t count, const int32_t *bias, const int32_t *scale,
                        const int32_t *range, int8_t *result);

// All of a part's channels for one pixel, whose window's bytes are at `input`.
void nn8_dense_pixel(const nn8_window_step *step, const nn8_part *part, const int8_t *input,
                     int8_t *result);

#endif

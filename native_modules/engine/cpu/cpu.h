// The inner loops: all that a CPU has to supply. The files beside this one have each in plain C, and
// leave out those for which the CPU's section below defines NN8_OWN_<NAME>.
//
// A quad is four int8 values. Widened, it is two words, whose content is the CPU's own business.
// Stored weights are unsigned: each is the weight plus 128. Sums wrap at 32 bits. Pointers are
// aligned to four bytes unless it says otherwise, steps between pointers are in bytes, and counts
// are at least one. A product of pairs may be wrong if a quad of weights holds -128 twice: the
// caller repairs that. Assembly reads these structures by position.

#ifndef NN8_CPU_H
#define NN8_CPU_H

#if defined(NN8_PORTABLE)
// Plain C, whatever the CPU.
#elif defined(__ARM_ARCH_6M__)
#define NN8_ARMV6M
#define NN8_LANE_BYTES 4
#define NN8_DENSE_QUADS 32
#define NN8_OWN_WIDEN
#define NN8_OWN_DOT
#define NN8_OWN_SLIDE
#define NN8_OWN_DENSE
#define NN8_OWN_REQUANTIZE
#define NN8_OWN_GATHER
#define NN8_OWN_TAPS
#define NN8_OWN_FILTER_3X3
#define NN8_OWN_POOL
#define NN8_OWN_BLEND
#define NN8_OWN_MOVE_BLOCKS
#define NN8_OWN_MOVE_SHORT_LINES
#elif defined(__XTENSA_WINDOWED_ABI__)
#define NN8_XTENSA
#define NN8_OWN_REQUANTIZE
#ifdef NN8_MAC16  // The ESP32 and the S3, but not the S2.
#define NN8_XTENSA_MAC16
#define NN8_LANE_BYTES 0
#define NN8_OWN_WIDEN
#define NN8_OWN_DOT
#define NN8_OWN_SLIDE
#define NN8_OWN_DENSE
#define NN8_OWN_FILTER_3X3
#define NN8_OWN_TAPS_IN_ROWS
#endif
#elif defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) && defined(__GNUC__)
#define NN8_ARM_DSP
#define NN8_LANE_BYTES 4
#define NN8_TILE_VECTORS 2
#define NN8_OWN_WIDEN
#define NN8_OWN_STAGE
#define NN8_OWN_THIN_TILE
#define NN8_OWN_DENSE
#define NN8_OWN_REQUANTIZE
#define NN8_OWN_FILTER_3X3
#elif defined(__riscv_mul) && __riscv_xlen == 32 && !defined(__riscv_32e)
#define NN8_RV32
#define NN8_TILE_VECTORS 4
#define NN8_OWN_REQUANTIZE
#elif defined(__SSE2__) && defined(__GNUC__)
#define NN8_SSE2
#define NN8_LANE_BYTES 4
#define NN8_TILE_VECTORS 4
#define NN8_OWN_WIDEN
#define NN8_OWN_STAGE
#define NN8_OWN_THIN_TILE
#define NN8_OWN_DENSE
#endif

#ifndef NN8_LANE_BYTES
// A panel holds lanes in groups of four, each lane a list of widened quads. A group's lanes take
// turns, this many bytes each. With 0, each lane's words stay together.
#define NN8_LANE_BYTES 2
#endif

#ifndef NN8_DENSE_QUADS
#define NN8_DENSE_QUADS 64
#endif

#define NN8_SHORT_LINE 24

#ifndef __ASSEMBLER__

#include "../arithmetic.h"

#ifdef __GNUC__
#define NN8_UNROLLED _Pragma("GCC unroll 8")  // Goes before a loop with a small, constant count.
// Keeps the compiler from regrouping arithmetic across this point, which would take more registers.
#define NN8_AS_IT_IS(a, b) __asm__("" : "+r"(a), "+r"(b))
#else
#define NN8_UNROLLED
#define NN8_AS_IT_IS(a, b) (void)0
#endif

#define NN8_AFTER(type, pointer, bytes) ((type *)((uintptr_t)(pointer) + (intptr_t)(bytes)))

static inline void *nn8_lane(nn8_word *panel, int32_t quads, int32_t lane) {
    return (uint8_t *)panel + 8 * quads * (NN8_LANE_BYTES ? lane & -4 : lane) + NN8_LANE_BYTES * (lane & 3);
}

// Widen `lines` lines of `quads` quads each, one after another, into a lane. `from` and
// `line_step` may be unaligned. A panel's lanes must be widened in order.
void nn8_widen(void *lane, const int8_t *from, int32_t quads, int32_t lines, int32_t line_step);

// sums[channel * whole_words(lanes) + lane] = that channel's weights . that lane.
// Lanes beyond the last, up to a whole group, hold anything and may be computed.
typedef struct {
    nn8_int *sums;
    const nn8_word *panel;
    int32_t quads, lanes;
    const uint8_t *weights;
    int32_t weight_step, channels;
} nn8_dot_job;
void nn8_dot(const nn8_dot_job *job);

// The reverse, for few channels: the panel's lanes are weights, and a window slides down a column
// of input. The column is `above` lines of padding, `inside` lines from `from`, and `below` more of
// padding; any of those may be zero. A line is `line_quads` quads, and `from` and `line_step` may
// be unaligned. Window w is `quads` quads from quad w * `advance`, the last ends with the column,
// and sums[lane * windows + w] = window . lane. `from` may lie in `sums`, so widen it all first.
// layout.h has the limits: NN8_MOST_NARROW_...
typedef struct {
    nn8_int *sums;
    const nn8_word *panel;
    int32_t quads, lanes, windows, advance;
    const int8_t *from;
    int32_t line_quads, line_step, above, inside, below;
    uint32_t padding;  // A quad.
} nn8_slide_job;
void nn8_slide(const nn8_slide_job *job);

// sums[channel] = that channel's start + its weights . input, for at most NN8_DENSE_QUADS quads.
// `starts` may be `sums`.
typedef struct {
    nn8_int *sums;
    const int8_t *input;
    int32_t quads;
    const uint8_t *weights;
    int32_t weight_step, channels;
    const nn8_int *starts;
    int32_t start_step;
} nn8_dense_job;
void nn8_dense(const nn8_dense_job *job);

// result = clamp(scale(sum + bias) + zero_point), for `runs` runs of `count` adjacent sums.
// Each run has its own bias and scale (multiplier, then shift), unless their steps are zero.
// Scales come from the file unchecked: a bad one may give any bytes, but must do no harm.
typedef struct {
    const nn8_int *sums;
    int8_t *result;  // Unaligned.
    int32_t count, result_step;
    int32_t runs, sums_run_step, result_run_step;
    const nn8_int *bias, *scale;
    int32_t bias_step, scale_step;
    int32_t zero_point, low, high;
} nn8_requantize_job;
void nn8_requantize(const nn8_requantize_job *job);

// Sign-extend `runs` runs of `count` scattered bytes, each to a word.
typedef struct {
    nn8_int *to;
    const int8_t *from;  // Unaligned.
    int32_t count, to_step, from_step;
    int32_t runs, to_run_step, from_run_step;
} nn8_gather_job;
void nn8_gather(const nn8_gather_job *job);

// sums[pixel] = the sum over taps of from[places[pixel] + offsets[tap]] * weights[tap].
// `places` and `sums` have room, and valid places, for a whole group of four.
// `table` is 2 * taps words, of which the even ones are the offsets and the odd ones are free.
typedef struct {
    nn8_int *sums;
    const int8_t *from;  // Unaligned.
    const nn8_int *places;
    int32_t pixels;
    nn8_int *table;
    int32_t taps;
    const uint8_t *weights;  // Unaligned.
    // Hints, or zeros. Places and offsets both go up from zero by `line_step`. Taps come in rows of
    // `row_taps` adjacent words, as nn8_gather makes them, and the rows are `row_step` apart.
    int32_t line_step, row_taps, row_step;
} nn8_taps_job;
void nn8_taps(const nn8_taps_job *job);
int nn8_taps_in_rows(const nn8_taps_job *job);  // Optional. The plain C tries it first; 0 declines.

// A 3x3 filter over a plane of (count + 2) rows of (runs + 2) words, a column at a time:
// sums[run * count + i] = the sum of plane[i + a][run + b] * weights[a * down + b * across].
// No two of the weights are -128.
typedef struct {
    nn8_int *sums;
    const nn8_int *plane;
    int32_t count, runs;
    const uint8_t *weights;  // Unaligned.
    int32_t down, across;
} nn8_filter_job;
void nn8_filter_3x3(const nn8_filter_job *job);

// Fold one to four taps into `to`, for `pixels` pixels of `size` bytes. The pixels are `step` bytes
// apart in each tap, and adjacent in `to`: bytes for the largest, and words for sums.
typedef struct {
    const int8_t *from[4];  // Unaligned.
    int32_t size;
    void *to;
    int32_t pixels, step, taps;
} nn8_pool_job;
void nn8_keep_largest(const nn8_pool_job *job);
void nn8_add_up(const nn8_pool_job *job);

// result[i] = clamp((start + source[i] * source_weight + other[i] * other_weight) >> 16), from
// i = count - 1 down. Returns the first i whose low 16 bits are under `doubt`, left undone, or -1.
typedef struct {
    int8_t *result;  // Unaligned, as both inputs are.
    const int8_t *source, *other;
    uint32_t source_weight, other_weight, start;
    int32_t low, high, doubt;
} nn8_blend_job;
int32_t nn8_blend(const nn8_blend_job *job, int32_t count);

// Copy `blocks` blocks of 16 bytes, first to last. `to` is below `from`, or apart from it.
void nn8_move_blocks(nn8_word *to, const nn8_word *from, int32_t blocks);

// Copy `lines` lines of at most NN8_SHORT_LINE bytes, at any alignment.
void nn8_move_short_lines(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step,
                          int32_t size, int32_t lines);

#endif
#endif

// The maximum, average or scaled sum of a window. Padding is left out.
// Where they are aligned, four channels are done at once in one word.

#include "window.h"

#define AT_ONCE 64  // Channels.
#define SIGNS 0x80808080u

// The pixels of one window that are not padding.
typedef struct {
    const int8_t *from;
    int32_t lines, line_step, taps, tap_step;
} area;

static inline void clip_window(const nn8_window_step *step, const int8_t *source, int32_t row,
                               int32_t column, area *a) {
    int32_t y = row * step->stride_y - step->pad_y, x = column * step->stride_x - step->pad_x;
    nn8_span down = nn8_clip(y, step->kernel_y, step->dilation_y, step->height);
    nn8_span across = nn8_clip(x, step->kernel_x, step->dilation_x, step->width);
    y += down.before * step->dilation_y, x += across.before * step->dilation_x;
    a->lines = across.inside ? down.inside : 0, a->taps = across.inside;
    a->from = a->lines ? source + (y * step->width + x) * step->channels : source;
    a->tap_step = step->dilation_x * step->channels;
    a->line_step = step->dilation_y * step->width * step->channels;
}

// The larger of each of four signed bytes.
static inline uint32_t larger_bytes(uint32_t a, uint32_t b) {
    uint32_t low_bits_win = (a | SIGNS) - (b & ~SIGNS), differ = a ^ b;
    uint32_t a_wins = (low_bits_win ^ (differ & (low_bits_win ^ b))) & SIGNS;
    return b ^ (differ & ((a_wins << 1) - (a_wins >> 7)));
}

static NN8_NOINLINE void max_words(nn8_word *result, const int8_t *from, int32_t size) {
    for (const nn8_word *word = (const nn8_word *)from; size; size -= 4, result++) {
        *result = larger_bytes(*result, *word++);
    }
}

static NN8_NOINLINE void max_bytes(int8_t *result, const int8_t *from, int32_t size) {
    while (size--) {
        if (from[size] > result[size]) {
            result[size] = from[size];
        }
    }
}

void nn8_max_pool(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    int32_t channels = step->channels;
    int in_words = !(channels & 3) && nn8_is_aligned(part->source) && nn8_is_aligned(part->result);
    int8_t *result = part->result + part->first * step->out_width * channels;
    for (int32_t row = part->first; row < part->last; row++) {
        for (int32_t column = 0; column < step->out_width; column++, result += channels) {
            area a;
            clip_window(step, part->source, row, column, &a);
            if (a.lines) {
                nn8_move(result, a.from, channels);
            } else {
                nn8_fill(result, -128, channels);
            }
            for (int32_t line = 0; line < a.lines; line++) {
                for (int32_t tap = !line; tap < a.taps; tap++) {
                    const int8_t *from = a.from + line * a.line_step + tap * a.tap_step;
                    if (in_words) {
                        max_words((nn8_word *)result, from, channels);
                    } else {
                        max_bytes(result, from, channels);
                    }
                }
            }
            for (int32_t i = 0; step->high - step->low < 255 && i < channels; i++) {
                result[i] = (int8_t)nn8_clamp(result[i], step->low, step->high);
            }
        }
    }
}

// Two channels in each of two words, as unsigned bytes, so at most 257 of them fit.
static NN8_NOINLINE void sum_words(nn8_word *sums, const int8_t *from, int32_t count, int32_t step) {
    uint32_t even = 0, odd = 0, excess = 128 * count;
    for (int32_t at = (count - 1) * step; at >= 0; at -= step) {
        uint32_t word = *(const nn8_word *)(from + at) ^ SIGNS;
        even += word & 0x00ff00ff, odd += word >> 8 & 0x00ff00ff;
    }
    sums[0] += (even & 0xffff) - excess, sums[1] += (odd & 0xffff) - excess;
    sums[2] += (even >> 16) - excess, sums[3] += (odd >> 16) - excess;
}

static void sum_channels(const area *a, nn8_word *sums, int32_t first, int32_t count, int in_words) {
    nn8_fill(sums, 0, 4 * count);
    for (int32_t line = 0; line < a->lines; line++) {
        for (int32_t tap = 0; tap < a->taps; tap += 256) {
            const int8_t *from = a->from + first + line * a->line_step + tap * a->tap_step;
            int32_t taps = nn8_min(256, a->taps - tap);
            for (int32_t i = 0; in_words && i < count; i += 4) {
                sum_words(sums + i, from + i, taps, a->tap_step);
            }
            for (int32_t i = 0; !in_words && i < count; i++) {
                for (int32_t at = (taps - 1) * a->tap_step; at >= 0; at -= a->tap_step) {
                    sums[i] += from[i + at];
                }
            }
        }
    }
}

static void average(const nn8_window_step *step, const nn8_int *sums, int32_t count, uint32_t pixels,
                    int8_t *result) {
    // The estimate from a reciprocal is at most one too small, while pixels < 2^17.
    uint32_t reciprocal = nn8_divide(1 << 24, pixels);
    for (int32_t i = 0; i < count; i++) {
        uint32_t size = (sums[i] < 0 ? -(uint32_t)sums[i] : (uint32_t)sums[i]) + (pixels >> 1);
        int32_t mean = pixels < 1 << 16 ? size * reciprocal >> 24 : nn8_divide(size, pixels);
        mean += size - mean * pixels >= pixels;
        result[i] = (int8_t)nn8_clamp(sums[i] < 0 ? -mean : mean, step->low, step->high);
    }
}

void nn8_sum_pool(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    int32_t channels = step->channels;
    int in_words = !(channels & 3) && nn8_is_aligned(part->source);
    int8_t *result = part->result + part->first * step->out_width * channels;
    nn8_int sums[AT_ONCE];
    for (int32_t row = part->first; row < part->last; row++) {
        for (int32_t column = 0; column < step->out_width; column++, result += channels) {
            area a;
            clip_window(step, part->source, row, column, &a);
            uint32_t pixels = nn8_max(a.lines * a.taps, 1);
            // Lines that follow on from one another, or have one tap each, are one long line.
            if (a.lines && (a.taps == 1 || a.line_step == a.taps * a.tap_step)) {
                a.tap_step = a.taps == 1 ? a.line_step : a.tap_step;
                a.taps *= a.lines, a.lines = 1;
            }
            for (int32_t first = 0; first < channels; first += AT_ONCE) {
                int32_t count = nn8_min(AT_ONCE, channels - first);
                sum_channels(&a, (nn8_word *)sums, first, count, in_words);
                if (step->kind == NN8_AVERAGE_POOL) {
                    average(step, sums, count, pixels, result + first);
                } else {
                    nn8_requantize_job finish = {
                        sums, result + first, count, 1, 1, 0, 0, &step->offset, &step->multiplier, 0, 0,
                        step->zero_point, step->low, step->high,
                    };
                    nn8_requantize(&finish);
                }
            }
        }
    }
}

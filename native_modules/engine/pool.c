// The maximum, average or scaled sum of a window. Padding is left out.
// Neighbouring windows that see the same padding are done together, as a run.

#include "window.h"

typedef struct {
    const int8_t *from;  // The first window's first pixel that is not padding.
    int32_t lines, line_step, taps, tap_step;
    nn8_pool_job job;
} run;

static void each_tap(run *r, const int8_t *from, void (*fold)(const nn8_pool_job *)) {
    int32_t count = 0;
    for (int32_t line = 0; line < r->lines; line++) {
        for (int32_t tap = 0; tap < r->taps; tap++) {
            r->job.from[count++] = from + line * r->line_step + tap * r->tap_step;
            if (count == 4 || (tap + 1 == r->taps && line + 1 == r->lines)) {
                r->job.taps = count, count = 0;
                fold(&r->job);
            }
        }
    }
}

// Halves round away from zero. Sums are first raised to be positive, so that the quotient is a floor.
static NN8_NOINLINE void average(const nn8_int *sums, int32_t count, uint32_t pixels, int8_t *result) {
    uint32_t raise = 128 * pixels + (pixels >> 1), is_even = ~pixels & 1;
    if (pixels > 256) {
        while (count--) {
            uint32_t sum = sums[count];
            result[count] = (int8_t)(nn8_divide(sum + raise - (sum >> 31 & is_even), pixels) - 128);
        }
        return;
    }
    uint32_t reciprocal = nn8_divide((1 << 24) + pixels - 1, pixels), start = raise * reciprocal + (1u << 31);
    for (const nn8_int *end = sums + count; sums != end;) {
        uint32_t sum = *sums++;
        *result++ = (int8_t)(((sum - (sum >> 31 & is_even)) * reciprocal + start) >> 24);
    }
}

static NN8_NOINLINE void pool_run(const nn8_window_step *step, run *r, int32_t first, int8_t *result) {
    nn8_int sums[NN8_MOST_SUMS];
    int32_t count = r->job.size * r->job.pixels;
    if (step->kind == NN8_MAX_POOL) {
        nn8_fill(r->job.to = result, -128, count);
        each_tap(r, r->from + first, nn8_keep_largest);
    } else {
        nn8_fill(r->job.to = sums, 0, 4 * count);
        each_tap(r, r->from + first, nn8_add_up);
        if (step->kind == NN8_SUM) {
            nn8_requantize_all(sums, count, &step->offset, &step->multiplier, &step->zero_point, result);
            return;
        }
        average(sums, count, nn8_max(r->lines * r->taps, 1), result);
    }
    while (step->high - step->low < 255 && count--) {
        result[count] = (int8_t)nn8_clamp(result[count], step->low, step->high);
    }
}

NN8_SMALL void nn8_pool(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    int32_t channels = step->channels, row_bytes = step->width * channels;
    // Runs go along a row, or down a strip if there is only one column.
    int tall = step->out_width == 1;
    int32_t stride = tall ? step->stride_y : step->stride_x;
    int32_t last_start = tall ? step->height - 1 - (step->kernel_y - 1) * step->dilation_y
                              : step->width - 1 - (step->kernel_x - 1) * step->dilation_x;
    run r;
    r.line_step = step->dilation_y * row_bytes, r.tap_step = step->dilation_x * channels;
    r.job.step = stride * (tall ? row_bytes : channels);
    int8_t *result = part->result + part->first * step->out_width * channels;
    for (int32_t row = part->first, column = 0, left = 0; row < part->last;) {
        if (!left) {
            left = tall ? nn8_min(step->strip, part->last - row) : step->out_width;
        }
        int32_t y = row * step->stride_y - step->pad_y, x = column * step->stride_x - step->pad_x;
        int32_t start = tall ? y : x, pixels = 1;
        while (pixels < left && start >= 0 && start + pixels * stride <= last_start &&
               (pixels + 1) * channels <= NN8_MOST_SUMS) {
            pixels++;
        }
        nn8_span down = nn8_clip(y, step->kernel_y, step->dilation_y, step->height);
        nn8_span across = nn8_clip(x, step->kernel_x, step->dilation_x, step->width);
        r.lines = across.inside ? down.inside : 0, r.taps = across.inside, r.from = part->source;
        if (r.lines) {
            r.from += y * row_bytes + down.before * r.line_step + x * channels + across.before * r.tap_step;
        }
        r.job.pixels = pixels;
        for (int32_t first = 0; first < channels; first += NN8_MOST_SUMS) {
            r.job.size = nn8_min(NN8_MOST_SUMS, channels - first);
            pool_run(step, &r, first, result + first);
        }
        result += pixels * channels, left -= pixels;
        column = tall || !left ? 0 : column + pixels;
        row += tall ? pixels : !left;
    }
}

// Two products in one multiply overflow if all four values are -128. Converters keep weights within
// 127 either way, so the inner loops ignore that, and the rare channel is computed again here.

#include "window.h"

static int has_extreme_pair(const uint8_t *weights, int32_t depth) {
    int32_t previous = -4;
    for (int32_t i = 0; i < depth; i++) {
        if (weights[i] == 0) {
            if (i - previous < 4) {
                return 1;
            }
            previous = i;
        }
    }
    return 0;
}

static uint32_t plain_sum(const nn8_window_step *step, const int8_t *source, const uint8_t *weights,
                          int32_t pixel) {
    int32_t row = nn8_divide(pixel, step->out_width), column = pixel - row * step->out_width;
    uint32_t sum = 0;
    for (int32_t i = 0; i < step->kernel_y; i++) {
        int32_t y = row * step->stride_y - step->pad_y + i * step->dilation_y;
        for (int32_t j = 0; j < step->kernel_x; j++) {
            int32_t x = column * step->stride_x - step->pad_x + j * step->dilation_x;
            int inside = y >= 0 && y < step->height && x >= 0 && x < step->width;
            int32_t at = inside ? (y * step->width + x) * step->channels : 0;
            for (int32_t k = 0; k < step->channels; k++) {
                sum += (inside ? source[at + k] : step->offset) * (*weights++ - 128);
            }
        }
    }
    return sum;
}

NN8_SMALL void nn8_repair(const void *step_record, const nn8_part *part) {
    const nn8_window_step *step = step_record;
    int32_t pixels_each = 1, first_column = 0, last_column = 1;
    int32_t first = part->first_channel, last = nn8_min(part->last_channel, step->out_channels);
    if (step->kind == NN8_NARROW_CONVOLUTION) {
        pixels_each = step->out_width, first_column = first, last_column = nn8_min(part->last_channel, pixels_each);
        first = 0, last = step->out_channels;
    }
    int32_t depth = step->kernel_y * step->kernel_x * step->channels;
    nn8_int sum;
    nn8_requantize_job finish;
    finish.sums = &sum, finish.count = finish.runs = 1;
    finish.result_step = finish.sums_run_step = finish.result_run_step = 0;
    for (int32_t channel = first; channel < last; channel++) {
        const uint8_t *record = part->other + channel * nn8_record_bytes(step, depth);
        const uint8_t *weights = record + nn8_head_bytes(step);
        if (has_extreme_pair(weights, depth)) {
            for (int32_t item = part->first; item < part->last; item++) {
                for (int32_t column = first_column; column < last_column; column++) {
                    int32_t pixel = item * pixels_each + column;
                    sum = plain_sum(step, part->source, weights, pixel);
                    finish.result = part->result + pixel * step->out_channels + channel;
                    nn8_finish(step, &finish, record, 0);
                }
            }
        }
    }
}

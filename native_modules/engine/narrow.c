// A convolution with few output channels, where widening each pixel's window would cost as much as
// a channel does. The weights fill the panel instead, and slide down each column of the input.

#include "window.h"

// Each line of weights is padded with zeros to whole quads, as the column's lines are.
static NN8_NOINLINE void fill_panel(const nn8_window_step *step, const nn8_part *part, int32_t quads) {
    int32_t line = step->kernel_x * step->channels;
    int32_t record_bytes = nn8_record_bytes(step, line * step->kernel_y);
    nn8_word staged[NN8_MOST_NARROW_DEPTH / 4];
    for (int32_t channel = 0; channel < step->out_channels; channel++) {
        const int8_t *weights = (const int8_t *)part->other + channel * record_bytes + nn8_head_bytes(step);
        if (line & 3) {
            nn8_fill(staged, 128, 4 * quads);
            nn8_move_lines((int8_t *)staged, nn8_whole_words(line), weights, line, line, step->kernel_y);
        } else {
            nn8_move(staged, weights, 4 * quads);
        }
        for (int32_t i = 0; i < quads; i++) {
            staged[i] ^= 0x80808080;
        }
        nn8_widen(nn8_lane((nn8_word *)part->scratch, quads, channel), (int8_t *)staged, quads, 1, 0);
    }
}

void nn8_narrow_convolution(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    int32_t channels = step->channels, row = step->width * channels;
    int32_t line = nn8_whole_words(step->kernel_x * channels);
    int32_t record_bytes = nn8_record_bytes(step, step->kernel_y * step->kernel_x * channels);
    nn8_int sums[NN8_MOST_NARROW_SUMS];
    nn8_slide_job job;
    job.sums = sums, job.panel = (nn8_word *)part->scratch, job.lanes = step->out_channels;
    job.line_quads = line >> 2, job.quads = step->kernel_y * job.line_quads;
    job.advance = step->stride_y * job.line_quads;
    job.padding = (step->offset & 255) * 0x01010101u;
    nn8_requantize_job finish;
    finish.sums = sums, finish.result_step = step->out_width * step->out_channels;
    finish.runs = step->out_channels, finish.result_run_step = 1;
    if (!part->first_channel) {
        fill_panel(step, part, job.quads);
    }
    int32_t last_column = nn8_min(part->last_channel, step->out_width);

    for (int32_t first = part->first; first < part->last; first += step->strip) {
        job.windows = finish.count = nn8_min(step->strip, part->last - first);
        finish.sums_run_step = 4 * job.windows;
        int32_t top = first * step->stride_y - step->pad_y;
        int32_t lines = (job.windows - 1) * step->stride_y + step->kernel_y;
        nn8_span down = nn8_clip(top, lines, 1, step->height);
        job.above = down.before, job.inside = down.inside, job.below = lines - down.before - down.inside;
        top += down.before;
        // Whole quads may run on into the next row, but not past the end of the source.
        int32_t room = (step->height - top - down.inside + 1) * row;
        for (int32_t column = part->first_channel; column < last_column; column++) {
            int32_t x = column * step->stride_x - step->pad_x;
            if (down.inside && x >= 0 && x + step->kernel_x <= step->width && x * channels + line <= room) {
                job.from = part->source + top * row + x * channels, job.line_step = row;
            } else {
                job.from = (int8_t *)sums, job.line_step = line;
                if (down.inside) {
                    nn8_copy_window(step, part->source, top, x, down.inside, (int8_t *)sums, line);
                }
            }
            nn8_slide(&job);
            finish.result = part->result + first * finish.result_step + column * step->out_channels;
            nn8_finish(step, &finish, part->other, record_bytes);
        }
    }
}

// A convolution, a strip of pixels at a time. Each pixel's window is widened into a lane of the
// panel in scratch, and then each channel's weights meet every lane.

#include "window.h"

typedef struct {
    const nn8_window_step *step;
    const nn8_part *part;
    int32_t column, y, x;       // The next pixel: its column, and its window's corner.
    uint32_t plain_y, plain_x;  // Corners from zero to below these see no padding, and whole lines.
    int32_t line, line_quads, lines, line_step;  // Of such a window. Lines that adjoin count as one.
    intptr_t last_direct;  // The last place in the source where it can be widened without staging.
    int32_t depth, quads;
    nn8_word *panel;
    int8_t *staging;  // Room for a window or a channel's record.
} strips;

static void seek(strips *s, int32_t pixel) {
    const nn8_window_step *step = s->step;
    int32_t row = pixel ? (int32_t)nn8_divide(pixel, step->out_width) : 0;
    s->column = pixel - row * step->out_width;
    s->y = row * step->stride_y - step->pad_y;
    s->x = s->column * step->stride_x - step->pad_x;
}

// By pixels of one row, or by any number if there is only one column.
static void advance(strips *s, int32_t pixels) {
    const nn8_window_step *step = s->step;
    if (step->out_width == 1) {
        s->y += pixels * step->stride_y;
    } else if ((s->column += pixels) < step->out_width) {
        s->x += pixels * step->stride_x;
    } else {
        s->column = 0, s->x = -step->pad_x, s->y += step->stride_y;
    }
}

static inline const int8_t *plain_window(const strips *s) {
    if ((uint32_t)s->y >= s->plain_y || (uint32_t)s->x >= s->plain_x) {
        return 0;
    }
    return s->part->source + (s->y * s->step->width + s->x) * s->step->channels;
}

static const int8_t *staged_window(const strips *s, const int8_t *plain) {
    const nn8_window_step *step = s->step;
    if (plain) {
        nn8_move_lines(s->staging, s->line, plain, s->line_step, s->line, s->lines);
    } else {
        nn8_copy_window(step, s->part->source, s->y, s->x, step->kernel_y, s->staging, step->kernel_x * step->channels);
    }
    return s->staging;
}

static NN8_NOINLINE void fill_lane(const strips *s, int32_t index, const int8_t *window) {
    void *lane = nn8_lane(s->panel, s->quads, index);
    if (window && window - s->part->source <= s->last_direct) {
        nn8_widen(lane, window, s->line_quads, s->lines, s->line_step);
    } else {
        nn8_widen(lane, staged_window(s, window), s->quads, 1, 0);
    }
}

static NN8_NOINLINE void fill_panel(strips *s, int32_t lanes) {
    const nn8_window_step *step = s->step;
    int tall = step->out_width == 1;
    int32_t stride = tall ? step->stride_y : step->stride_x;
    int32_t window_step = stride * step->channels * (tall ? step->width : 1);
    for (int32_t lane = 0; lane < lanes;) {
        const int8_t *window = plain_window(s);
        // Plain windows come in runs, each a fixed step after the last.
        int32_t first = lane, end = tall ? lanes : nn8_min(lanes, lane + step->out_width - s->column);
        int32_t room = !window ? 0 : tall ? s->plain_y - s->y : s->plain_x - s->x;
        for (;; window += window_step) {
            fill_lane(s, lane, window);
            if (++lane == end || (room -= stride) <= 0) {
                break;
            }
        }
        advance(s, lane - first);
    }
}

static NN8_NOINLINE void multiply_panel(const strips *s, int32_t lanes, int8_t *result) {
    const nn8_window_step *step = s->step;
    int32_t record_bytes = nn8_record_bytes(step, s->depth), room = nn8_whole_words(lanes);
    int32_t last = nn8_min(s->part->last_channel, step->out_channels);
    int aligned = nn8_is_aligned(s->part->other);
    int32_t at_once = !aligned ? 1 : room <= 16 ? 16 : room <= 32 ? 8 : 4;
    nn8_int sums[NN8_MOST_SUMS];
    nn8_dot_job dot = {sums, s->panel, s->quads, lanes, 0, record_bytes, 0};
    nn8_requantize_job finish;
    finish.sums = sums, finish.count = lanes, finish.result_step = step->out_channels;
    finish.sums_run_step = 4 * room, finish.result_run_step = 1;
    for (int32_t channel = s->part->first_channel; channel < last; channel += at_once) {
        const uint8_t *record = s->part->other + channel * record_bytes;
        if (!aligned) {
            nn8_move(s->staging, record, record_bytes);
            record = (const uint8_t *)s->staging;
        }
        dot.weights = record + nn8_head_bytes(step);
        dot.channels = finish.runs = nn8_min(at_once, last - channel);
        nn8_dot(&dot);
        finish.result = result + channel;
        nn8_finish(step, &finish, record, record_bytes);
    }
}

NN8_SMALL void nn8_convolution(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    strips s;
    s.step = step, s.part = part;
    s.plain_y = nn8_max(step->height - (step->kernel_y - 1) * step->dilation_y, 0);
    s.plain_x = step->dilation_x > 1 ? 0 : nn8_max(step->width - step->kernel_x + 1, 0);
    s.line = step->kernel_x * step->channels, s.lines = step->kernel_y;
    s.line_step = step->dilation_y * step->width * step->channels;
    s.depth = s.line * s.lines;
    if (s.line == s.line_step) {
        s.line = s.depth, s.lines = 1;
    }
    s.quads = (s.depth + 3) >> 2;
    s.line_quads = (s.line + 3) >> 2;
    // A window of one line may be read on to a whole quad, as the weights there are zero.
    s.last_direct = s.line & 3 && s.lines > 1 ? -1 : step->height * step->width * step->channels - 4 * s.quads;
    s.panel = (nn8_word *)part->scratch, s.staging = (int8_t *)part->scratch;
    if (step->strip > 2) {
        s.staging += nn8_whole_words(step->strip) * 8 * s.quads;
    }
    seek(&s, part->first);
    for (int32_t pixel = part->first; pixel < part->last;) {
        int32_t count = nn8_min(step->strip, part->last - pixel);
        // One or two pixels are not worth a group of lanes.
        int32_t lanes = (count & 3) == 3 ? count : count & -4;
        if (lanes) {
            if (part->first_channel) {
                seek(&s, pixel + lanes);
            } else {
                fill_panel(&s, lanes);
            }
            multiply_panel(&s, lanes, part->result + pixel * step->out_channels);
        }
        for (int32_t i = lanes; i < count; i++, advance(&s, 1)) {
            const int8_t *window = plain_window(&s);
            int8_t *result = part->result + (pixel + i) * step->out_channels;
            nn8_dense_pixel(step, part, window && s.lines == 1 ? window : staged_window(&s, window), result);
        }
        pixel += count;
    }
}

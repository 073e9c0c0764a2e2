// A convolution, a strip of pixels at a time. Each pixel's window is widened into a lane of the
// panel in scratch, and then each channel's weights meet every lane.

#include "window.h"

typedef struct {
    const nn8_window_step *step;
    const nn8_part *part;
    int32_t line, depth, quads;  // A window's line and the whole of it in bytes, and in quads.
    int8_t *staging;             // Room for a window or a channel's record.
    int32_t column, y, x;        // The next pixel: its column, and its window's corner.
} strips;

static void seek(strips *s, int32_t pixel) {
    const nn8_window_step *step = s->step;
    int32_t row = pixel ? (int32_t)nn8_divide(pixel, step->out_width) : 0;
    s->column = pixel - row * step->out_width;
    s->y = row * step->stride_y - step->pad_y;
    s->x = s->column * step->stride_x - step->pad_x;
}

static inline void advance(strips *s) {
    s->x += s->step->stride_x;
    if (++s->column == s->step->out_width) {
        s->column = 0;
        s->x = -s->step->pad_x;
        s->y += s->step->stride_y;
    }
}

// Where the next pixel's window starts, if it has no padding and each line is contiguous.
static inline const int8_t *plain_window(const strips *s) {
    const nn8_window_step *step = s->step;
    if ((s->y | s->x) < 0 || s->x + step->kernel_x > step->width || step->dilation_x > 1 ||
        s->y + (step->kernel_y - 1) * step->dilation_y >= step->height) {
        return 0;
    }
    return s->part->source + (s->y * step->width + s->x) * step->channels;
}

static const int8_t *staged_window(const strips *s) {
    nn8_copy_window(s->step, s->part->source, s->y, s->x, s->step->kernel_y, s->staging, s->line);
    return s->staging;
}

static NN8_NOINLINE void fill_panel(strips *s, int32_t lanes) {
    const nn8_window_step *step = s->step;
    int32_t line_step = step->dilation_y * step->width * step->channels;
    for (int32_t i = 0; i < lanes; i++, advance(s)) {
        nn8_word *lane = nn8_lane((nn8_word *)s->part->scratch, s->quads, i);
        const int8_t *window = s->line & 3 ? 0 : plain_window(s);
        if (window) {
            nn8_widen(lane, window, s->line >> 2, step->kernel_y, line_step);
        } else {
            nn8_widen(lane, staged_window(s), s->quads, 1, 0);
        }
    }
}

static NN8_NOINLINE void multiply_panel(const strips *s, int32_t lanes, int8_t *result) {
    const nn8_window_step *step = s->step;
    int32_t record_bytes = nn8_record_bytes(step, s->depth), room = nn8_whole_words(lanes);
    int32_t last = nn8_min(s->part->last_channel, step->out_channels);
    int aligned = nn8_is_aligned(s->part->other);
    int32_t at_once = !aligned ? 1 : room <= 16 ? 16 : room <= 32 ? 8 : 4;
    nn8_int sums[NN8_MOST_SUMS];
    nn8_dot_job dot = {sums, (nn8_word *)s->part->scratch, s->quads, lanes, 0, record_bytes, 0};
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

void nn8_convolution(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    strips s;
    s.step = step, s.part = part;
    s.line = step->kernel_x * step->channels;
    s.depth = s.line * step->kernel_y;
    s.quads = (s.depth + 3) >> 2;
    s.staging = (int8_t *)part->scratch;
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
        for (int32_t i = lanes; i < count; i++, advance(&s)) {
            int whole = step->kernel_y == 1 || (step->kernel_x == step->width && step->dilation_y == 1);
            const int8_t *window = whole ? plain_window(&s) : 0;
            int8_t *result = part->result + (pixel + i) * step->out_channels;
            nn8_dense_pixel(step, part, window ? window : staged_window(&s), result);
        }
        pixel += count;
    }
}

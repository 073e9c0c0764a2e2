// A depthwise convolution, a strip of rows and one channel at a time. If the step has a `plane`,
// the channel's input is first gathered into scratch, inside a border of padding.

#include "window.h"

typedef struct {
    const nn8_window_step *step;
    int32_t rows;
    int32_t down, across;  // Bytes between neighbours in what the filter reads.
    int is_3x3;
    nn8_gather_job gather;
    nn8_taps_job taps;
    nn8_filter_job filter;
    nn8_requantize_job finish;
} strip;

// Returns the offset in the source of the first byte to gather.
static int32_t prepare_plane(strip *s, nn8_int *plane, int32_t top) {
    const nn8_window_step *step = s->step;
    int32_t height = (s->rows - 1) * step->stride_y + (step->kernel_y - 1) * step->dilation_y + 1;
    int32_t width = (step->out_width - 1) * step->stride_x + (step->kernel_x - 1) * step->dilation_x + 1;
    // The 3x3 filter runs down the plane's columns, so it is turned to make those long.
    int turned = s->is_3x3 && width >= height;
    s->down = turned ? 4 : 4 * width, s->across = turned ? 4 * height : 4;
    nn8_span y = nn8_clip(top, height, 1, step->height);
    nn8_span x = nn8_clip(-step->pad_x, width, 1, step->width);
    if (y.inside < height || x.inside < width) {
        for (int32_t i = 0; i < height * width; i++) {
            plane[i] = step->offset;
        }
    }
    int32_t row = step->width * step->channels;
    nn8_gather_job *job = &s->gather;
    if (y.inside > x.inside) {
        job->count = y.inside, job->to_step = s->down, job->from_step = row;
        job->runs = x.inside, job->to_run_step = s->across, job->from_run_step = step->channels;
    } else {
        job->count = x.inside, job->to_step = s->across, job->from_step = step->channels;
        job->runs = y.inside, job->to_run_step = s->down, job->from_run_step = row;
    }
    if (!job->runs) {
        return 0;
    }
    job->to = plane + ((y.before * s->down + x.before * s->across) >> 2);
    return (top + y.before) * row;
}

static void prepare_3x3(strip *s) {
    int32_t pixel = s->step->out_channels, width = s->step->out_width;
    nn8_filter_job *job = &s->filter;
    if (s->down == 4) {
        job->count = width, job->runs = s->rows, job->down = 1, job->across = 3;
        s->finish.count = width * s->rows;
    } else {
        job->count = s->rows, job->runs = width, job->down = 3, job->across = 1;
        s->finish.count = s->rows, s->finish.result_step = width * pixel;
        s->finish.runs = width, s->finish.sums_run_step = 4 * s->rows, s->finish.result_run_step = pixel;
    }
}

static void prepare_taps(strip *s, nn8_int *places) {
    const nn8_window_step *step = s->step;
    nn8_int *table = s->taps.table;
    for (int32_t y = 0; y < step->kernel_y; y++) {
        for (int32_t x = 0; x < step->kernel_x; x++, table += 2) {
            *table = y * step->dilation_y * s->down + x * step->dilation_x * s->across;
        }
    }
    s->taps.places = places;
#ifndef NN8_OWN_TAPS
    s->taps.line_step = (step->out_width | step->kernel_x | step->stride_y | step->dilation_y) == 1 ? s->down : 0;
#endif
#ifdef NN8_OWN_TAPS_IN_ROWS
    s->taps.row_step = step->dilation_y * s->down;
    s->taps.row_taps = !step->plane || step->dilation_x > 1     ? 0
                       : s->taps.row_step == 4 * step->kernel_x ? s->taps.taps  // Rows that adjoin are one.
                                                                : step->kernel_x;
#endif
    s->taps.pixels = s->finish.count = s->rows * step->out_width;
    for (int32_t y = 0; y < s->rows; y++) {
        for (int32_t x = 0; x < step->out_width; x++) {
            *places++ = y * step->stride_y * s->down + x * step->stride_x * s->across;
        }
    }
    for (int32_t i = s->taps.pixels; i & 3; i++) {
        *places++ = 0;
    }
}

static NN8_NOINLINE void run_channels(strip *s, const nn8_part *part, const int8_t *source, int8_t *result) {
    const nn8_window_step *step = s->step;
    int32_t record_bytes = nn8_record_bytes(step, s->taps.taps), head_bytes = nn8_head_bytes(step);
    int32_t last = nn8_min(part->last_channel, step->out_channels), channel = part->first_channel;
    int32_t multiplier = nn8_divide(step->out_channels, step->channels);
    const uint8_t *record = part->other + channel * record_bytes;
    for (int32_t input = nn8_divide(channel, multiplier); channel < last; input++) {
        if (!step->plane) {
            s->taps.from = source + input;
        } else if (s->gather.runs) {
            s->gather.from = source + input;
            nn8_gather(&s->gather);
        }
        int32_t end = nn8_min(last, (input + 1) * multiplier);
        for (; channel < end; channel++, record += record_bytes) {
            if (s->is_3x3) {
                s->filter.weights = record + head_bytes;
                nn8_filter_3x3(&s->filter);
            } else {
                s->taps.weights = record + head_bytes;
                nn8_taps(&s->taps);
            }
            s->finish.result = result + channel;
            nn8_finish(step, &s->finish, record, 0);
        }
    }
}

#ifndef NN8_OWN_TAPS
// With one pixel, the calls for each channel would cost more than its taps. Streaming models are so.
static NN8_NOINLINE void run_one_pixel(strip *s, const nn8_part *part, const int8_t *source, int8_t *result) {
    const nn8_window_step *step = s->step;
    int32_t record_bytes = nn8_record_bytes(step, s->taps.taps);
    int32_t last = nn8_min(part->last_channel, step->out_channels);
    const nn8_int *table = s->taps.table, *end = table + 2 * s->taps.taps;
    nn8_int sums[NN8_MOST_SUMS];
    s->finish.sums_run_step = 4, s->finish.result_run_step = 1, s->finish.sums = sums;
    for (int32_t first = part->first_channel; first < last; first += NN8_MOST_SUMS) {
        const uint8_t *records = part->other + first * record_bytes, *weights = records + nn8_head_bytes(step);
        int32_t count = nn8_min(NN8_MOST_SUMS, last - first);
        for (int32_t i = 0; i < count; i++, weights += record_bytes) {
            const int8_t *from = source + first + i;
            const uint8_t *weight = weights;
            const nn8_int *tap = table;
            uint32_t sum = 0;
            do {
                sum += from[*tap] * (*weight++ - 128);
            } while ((tap += 2) != end);
            sums[i] = sum;
        }
        s->finish.runs = count, s->finish.result = result + first;
        nn8_finish(step, &s->finish, records, record_bytes);
    }
    s->finish.sums = s->taps.sums;
}
#endif

void nn8_depthwise(const void *record, const nn8_part *part) {
    const nn8_window_step *step = record;
    int32_t room = nn8_whole_words(step->strip * step->out_width);
    strip s;
    s.step = step;
    s.is_3x3 = step->plane && step->kernel_y == 3 && step->kernel_x == 3 && !step->extreme &&
               (step->stride_y | step->stride_x | step->dilation_y | step->dilation_x) == 1;
    s.taps.taps = step->kernel_y * step->kernel_x;
    s.taps.table = part->scratch;
    nn8_int *sums = part->scratch + 2 * s.taps.taps, *places = sums + room, *plane = places + room;
    s.finish.sums = s.taps.sums = s.filter.sums = sums;
    s.filter.plane = plane, s.taps.from = (const int8_t *)plane;  // A word's first byte is its value.

    for (int32_t first = part->first; first < part->last; first += step->strip) {
        int32_t top = first * step->stride_y - step->pad_y, start;
        s.rows = nn8_min(step->strip, part->last - first);
        s.finish.runs = 1, s.finish.result_step = step->out_channels;
        s.finish.sums_run_step = s.finish.result_run_step = 0;
        if (step->plane) {
            start = prepare_plane(&s, plane, top);
        } else {
            s.across = step->channels, s.down = step->width * s.across;
            start = top * s.down;
        }
        if (s.is_3x3) {
            prepare_3x3(&s);
        } else {
            prepare_taps(&s, places);
        }
        int8_t *result = part->result + first * step->out_width * step->out_channels;
#ifndef NN8_OWN_TAPS
        if (!step->plane && s.taps.pixels == 1 && step->channels == step->out_channels) {
            run_one_pixel(&s, part, part->source + start, result);
            continue;
        }
#endif
        run_channels(&s, part, part->source + start, result);
    }
}

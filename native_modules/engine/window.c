#include "window.h"

void nn8_copy_window(const nn8_window_step *step, const int8_t *source, int32_t y, int32_t x,
                     int32_t lines, int8_t *to, int32_t pitch) {
    int32_t channels = step->channels, row = step->width * channels;
    nn8_span down = nn8_clip(y, lines, step->dilation_y, step->height);
    nn8_span across = nn8_clip(x, step->kernel_x, step->dilation_x, step->width);
    if (down.inside < lines || across.inside < step->kernel_x) {
        nn8_fill(to, step->offset, lines * pitch);
        if (!down.inside || !across.inside) {
            return;
        }
    }
    to += down.before * pitch + across.before * channels;
    source += (y + down.before * step->dilation_y) * row;
    source += (x + across.before * step->dilation_x) * channels;
    int32_t line_step = step->dilation_y * row;
    if (step->dilation_x == 1) {
        nn8_move_lines(to, pitch, source, line_step, across.inside * channels, down.inside);
        return;
    }
    for (int32_t tap = 0; tap < across.inside; tap++) {
        const int8_t *from = source + tap * step->dilation_x * channels;
        nn8_move_lines(to + tap * channels, pitch, from, line_step, channels, down.inside);
    }
}

static NN8_NOINLINE NN8_SMALL void finish_unaligned(const nn8_window_step *step, const nn8_requantize_job *all,
                                                    const uint8_t *record, int32_t record_step) {
    nn8_requantize_job job;
    nn8_int head[3];
    nn8_move(&job, all, sizeof job);
    job.runs = record_step ? 1 : all->runs;
    for (int32_t run = 0; run < all->runs; run += job.runs) {
        nn8_move(head, record + run * record_step, nn8_head_bytes(step));
        job.sums = all->sums + run * (all->sums_run_step >> 2);
        job.result = all->result + run * all->result_run_step;
        nn8_finish(step, &job, (const uint8_t *)head, 0);
    }
}

void nn8_finish(const nn8_window_step *step, nn8_requantize_job *job, const uint8_t *record,
                int32_t record_step) {
    if (!nn8_is_aligned(record)) {
        finish_unaligned(step, job, record, record_step);
        return;
    }
    const nn8_int *head = (const nn8_int *)record;
    if (step->per_channel) {
        job->scale = head, job->scale_step = record_step, job->bias = head + 2;
    } else {
        job->scale = &step->multiplier, job->scale_step = 0, job->bias = head;
    }
    job->bias_step = record_step;
    job->zero_point = step->zero_point, job->low = step->low, job->high = step->high;
    nn8_requantize(job);
}

void nn8_requantize_all(const nn8_int *sums, int32_t count, const int32_t *bias, const int32_t *scale,
                        const int32_t *range, int8_t *result) {
    nn8_requantize_job job = {sums, result, count, 1, 1, 0, 0, bias, scale, 0, 0, range[0], range[1], range[2]};
    nn8_requantize(&job);
}

// One pixel of a convolution, which is all of a dense layer. Each weight is used once, so weights
// are read as they are stored.

#include "window.h"

#define CHUNK (4 * NN8_DENSE_QUADS)
#define AT_ONCE 128
#define STAGED_CHANNELS 3

static NN8_NOINLINE void dense_unaligned(const nn8_dense_job *all) {
    nn8_word staged[STAGED_CHANNELS][NN8_DENSE_QUADS];
    nn8_dense_job job = {0, all->input, all->quads, (const uint8_t *)staged, CHUNK, 0, 0, 4};
    for (int32_t first = 0; first < all->channels; first += STAGED_CHANNELS) {
        job.channels = nn8_min(STAGED_CHANNELS, all->channels - first);
        for (int32_t i = 0; i < job.channels; i++) {
            nn8_move(staged[i], all->weights + (first + i) * all->weight_step, 4 * job.quads);
            all->sums[first + i] = nn8_load((const uint8_t *)all->starts + (first + i) * all->start_step);
        }
        job.starts = job.sums = all->sums + first;
        nn8_dense(&job);
    }
}

// Add up all of the input, starting from the bias that lies just before the weights.
static NN8_NOINLINE void accumulate(nn8_dense_job *job, const int8_t *input, int32_t depth) {
    nn8_word staged[NN8_DENSE_QUADS];
    job->starts = (const nn8_int *)(uintptr_t)(job->weights - 4), job->start_step = job->weight_step;
    for (int32_t done = 0; done < depth; done += CHUNK) {
        int32_t size = nn8_min(CHUNK, depth - done);
        job->input = input + done, job->quads = (size + 3) >> 2;
        if (size & 3 || !nn8_is_aligned(input)) {
            staged[job->quads - 1] = 0;
            nn8_move(staged, job->input, size);
            job->input = (const int8_t *)staged;
        }
        if (nn8_is_aligned(job->weights)) {
            nn8_dense(job);
        } else {
            dense_unaligned(job);
        }
        job->weights += 4 * job->quads, job->starts = job->sums, job->start_step = 4;
    }
}

void nn8_dense_pixel(const nn8_window_step *step, const nn8_part *part, const int8_t *input,
                     int8_t *result) {
    int32_t depth = step->kernel_y * step->kernel_x * step->channels;
    int32_t last = nn8_min(part->last_channel, step->out_channels);
    nn8_int sums[AT_ONCE], no_bias = 0;
    nn8_dense_job job;
    job.sums = sums, job.weight_step = nn8_record_bytes(step, depth);
    for (int32_t channel = part->first_channel; channel < last; channel += AT_ONCE) {
        const uint8_t *record = part->other + channel * job.weight_step;
        job.weights = record + nn8_head_bytes(step), job.channels = nn8_min(AT_ONCE, last - channel);
        accumulate(&job, input, depth);
        nn8_requantize_job finish = {
            sums, result + channel, job.channels, 1, 1, 4, 1, &no_bias, &step->multiplier, 0, 0,
            step->zero_point, step->low, step->high,
        };
        if (!step->per_channel) {
            nn8_requantize(&finish);
        } else if (nn8_is_aligned(record)) {
            finish.count = 1, finish.runs = job.channels;
            finish.scale = (const nn8_int *)record, finish.scale_step = job.weight_step;
            nn8_requantize(&finish);
        } else {
            nn8_int scale[2];
            finish.count = 1, finish.scale = scale;
            for (int32_t i = 0; i < job.channels; i++, finish.sums++, finish.result++) {
                nn8_move(scale, record + i * job.weight_step, sizeof scale);
                nn8_requantize(&finish);
            }
        }
    }
}

void nn8_dense_layer(const void *step, const nn8_part *part) {
    nn8_dense_pixel(step, part, part->source, part->result);
}

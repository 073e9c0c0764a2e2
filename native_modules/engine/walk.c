// Runs a list of steps. lib/nn8/walk.py is the same in Python.

#include "arithmetic.h"
#include "nn8.h"

#define WORDS(type) (int32_t)(sizeof(type) / sizeof(int32_t))

// Returns the step's length. A table of kernels, or a switch, would need more of a native module.
static int32_t run_kernel(const int32_t *step, const nn8_part *part) {
    int32_t kind = *step;
    if (kind <= NN8_SUM) {
        const nn8_window_step *window = (const nn8_window_step *)step;
        int dense = (window->items | window->kernel_y | window->kernel_x) == 1 && !(window->pad_y | window->pad_x);
        (kind == NN8_CONVOLUTION          ? dense ? nn8_dense_layer : nn8_convolution
         : kind == NN8_NARROW_CONVOLUTION ? nn8_narrow_convolution
         : kind == NN8_DEPTHWISE          ? nn8_depthwise
         : kind == NN8_MAX_POOL           ? nn8_max_pool
                                          : nn8_sum_pool)(step, part);
        if (window->extreme && kind < NN8_DEPTHWISE) {
            nn8_repair(step, part);
        }
        return WORDS(nn8_window_step);
    }
    if (kind <= NN8_MAXIMUM) {
        nn8_binary(step, part);
        return WORDS(nn8_binary_step);
    }
    if (kind <= NN8_ARG_MAX) {
        (kind == NN8_LOOKUP ? nn8_lookup : kind == NN8_SOFTMAX ? nn8_softmax : nn8_arg_max)(step, part);
        return WORDS(nn8_runs_step);
    }
    if (kind <= NN8_DEQUANTIZE) {
        (kind == NN8_QUANTIZE ? nn8_quantize : nn8_dequantize)(step, part);
        return WORDS(nn8_floats_step);
    }
    if (kind == NN8_COPY) {
        nn8_copy(step, part);
        return WORDS(nn8_copy_step);
    }
    nn8_move_step(step, part);
    return WORDS(nn8_runs_step);
}

static void locate(const int32_t *words, uint8_t *const *spaces, nn8_part *part) {
    const nn8_runs_step *step = (const nn8_runs_step *)words;  // All kinds start alike.
    part->source = (const int8_t *)nn8_address(spaces, step->source);
    part->other = nn8_address(spaces, step->other);
    part->result = (int8_t *)nn8_address(spaces, step->result);
    part->scratch = (int32_t *)(void *)spaces[NN8_SCRATCH];
}

void nn8_run_part(const int32_t *step, uint8_t *const *spaces, nn8_part *part) {
    locate(step, spaces, part);
    run_kernel(step, part);
}

// How many frames the window has moved since the last run, or 0 if it changed otherwise.
static int32_t slide(const nn8_runs_step *step, const nn8_part *part, int32_t frames) {
    int32_t stayed = step->items - frames;
    if (stayed <= 0 || !nn8_same(part->source, part->result + frames * step->depth, stayed * step->depth)) {
        frames = 0;
    }
    nn8_move(part->result, part->source, step->items * step->depth);
    return frames;
}

// Move up the results that survive the slide, and return how many there are.
static int32_t keep(const nn8_keep_step *step, int8_t *result, int32_t frames) {
    int32_t hops = nn8_divide(frames, step->period), span = step->last - step->first;
    if (!hops || hops * step->period != frames || span == 0 || hops > (int32_t)nn8_divide(span - 1, step->rate)) {
        return 0;
    }
    int32_t gone = hops * step->rate;
    result += step->first * step->item_bytes;
    nn8_move(result, result + gone * step->item_bytes, (span - gone) * step->item_bytes);
    return span - gone;
}

void nn8_run(const int32_t *steps, int32_t words, uint8_t *const *spaces, int32_t frames) {
    nn8_part part;
    part.first_channel = 0, part.last_channel = NN8_ALL_CHANNELS;
    for (const int32_t *end = steps + words; steps < end;) {
        const nn8_keep_step *kept_rows = 0;
        if (*steps == NN8_KEEP) {
            kept_rows = (const nn8_keep_step *)steps;
            steps += WORDS(nn8_keep_step);
        }
        const nn8_runs_step *step = (const nn8_runs_step *)steps;
        locate(steps, spaces, &part);
        if (step->kind == NN8_SLIDE) {
            frames = slide(step, &part, frames);
            steps += WORDS(nn8_runs_step);
            continue;
        }
        int32_t kept = kept_rows ? keep(kept_rows, part.result, frames) : 0;
        part.first = 0;
        if (kept) {
            part.last = kept_rows->first;
            if (part.last) {
                run_kernel(steps, &part);
            }
            part.first = part.last + kept;
        }
        part.last = step->items;
        steps += run_kernel(steps, &part);
    }
}

// Runs a list of steps. lib/nn8/walk.py is the same in Python.

#include "walk.h"

#define WORDS(type) (int32_t)(sizeof(type) / sizeof(int32_t))

// A table of kernels, or a switch, would need more of a native module.
// tools/nn8_host/export/calls.py makes the same choices ahead of time.
static void run_kernel(const void *step, const nn8_part *part) {
    int32_t kind = *(const int32_t *)step;
    if (kind <= NN8_SUM) {
        const nn8_window_step *window = step;
        int dense = (window->items | window->kernel_y | window->kernel_x) == 1 && !(window->pad_y | window->pad_x);
        (kind == NN8_CONVOLUTION          ? dense ? nn8_dense_layer : nn8_convolution
         : kind == NN8_NARROW_CONVOLUTION ? nn8_narrow_convolution
         : kind == NN8_DEPTHWISE          ? nn8_depthwise
                                          : nn8_pool)(step, part);
        if (window->extreme && kind < NN8_DEPTHWISE) {
            nn8_repair(step, part);
        }
    } else if (kind <= NN8_MAXIMUM) {
        nn8_binary(step, part);
    } else if (kind <= NN8_ARG_MAX) {
        (kind == NN8_LOOKUP ? nn8_lookup : kind == NN8_SOFTMAX ? nn8_softmax : nn8_arg_max)(step, part);
    } else if (kind <= NN8_DEQUANTIZE) {
        (kind == NN8_QUANTIZE ? nn8_quantize : nn8_dequantize)(step, part);
    } else {
        (kind == NN8_COPY ? nn8_copy : nn8_move_step)(step, part);
    }
}

static int32_t words_of(int32_t kind) {
    return kind <= NN8_SUM                                  ? WORDS(nn8_window_step)
           : kind <= NN8_MAXIMUM                            ? WORDS(nn8_binary_step)
           : kind == NN8_QUANTIZE || kind == NN8_DEQUANTIZE ? WORDS(nn8_floats_step)
           : kind == NN8_COPY                               ? WORDS(nn8_copy_step)
                                                            : WORDS(nn8_runs_step);
}

void nn8_run_part(const int32_t *step, uint8_t *const *spaces, nn8_part *part) {
    nn8_locate(step, spaces, part);
    run_kernel(step, part);
}

void nn8_run(const int32_t *steps, int32_t words, uint8_t *const *spaces, int32_t frames) {
    nn8_part part;
    for (const int32_t *end = steps + words; steps < end; steps += words_of(*steps)) {
        const nn8_keep_step *kept_rows = 0;
        if (*steps == NN8_KEEP) {
            kept_rows = (const nn8_keep_step *)steps;
            steps += WORDS(nn8_keep_step);
        }
        nn8_locate(steps, spaces, &part);
        if (*steps == NN8_SLIDE) {
            frames = nn8_slide_window((const nn8_runs_step *)steps, &part, frames);
        } else {
            nn8_run_step(run_kernel, steps, kept_rows, &part, frames);
        }
    }
}

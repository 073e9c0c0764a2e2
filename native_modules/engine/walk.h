// Running one step. walk.c shares this with exported models, which name their kernels so that the
// linker can drop the rest.

#ifndef NN8_WALK_H
#define NN8_WALK_H

#include "arithmetic.h"
#include "nn8.h"

typedef void nn8_kernel(const void *step, const nn8_part *part);

static inline void nn8_locate(const int32_t *words, uint8_t *const *spaces, nn8_part *part) {
    const nn8_runs_step *step = (const nn8_runs_step *)words;  // All kinds start alike.
    part->source = (const int8_t *)nn8_address(spaces, step->source);
    part->other = nn8_address(spaces, step->other);
    part->result = (int8_t *)nn8_address(spaces, step->result);
    part->scratch = (int32_t *)(void *)spaces[NN8_SCRATCH];
}

// How many frames the window has moved since the last run, or 0 if it changed otherwise.
static inline int32_t nn8_slide_window(const nn8_runs_step *step, const nn8_part *part, int32_t frames) {
    int32_t stayed = step->items - frames;
    if (stayed <= 0 || !nn8_same(part->source, part->result + frames * step->depth, stayed * step->depth)) {
        frames = 0;
    }
    nn8_move(part->result, part->source, step->items * step->depth);
    return frames;
}

// Move up the results that survive the slide, and return how many there are.
static inline int32_t nn8_keep(const nn8_keep_step *step, int8_t *result, int32_t frames) {
    int32_t hops = nn8_divide(frames, step->period), span = step->last - step->first;
    if (!hops || hops * step->period != frames || span == 0 || hops > (int32_t)nn8_divide(span - 1, step->rate)) {
        return 0;
    }
    int32_t gone = hops * step->rate;
    result += step->first * step->item_bytes;
    nn8_move(result, result + gone * step->item_bytes, (span - gone) * step->item_bytes);
    return span - gone;
}

// Do the items that have not survived the slide: all of them, if `kept_rows` is null.
static inline void nn8_run_step(nn8_kernel *kernel, const int32_t *step, const nn8_keep_step *kept_rows,
                                nn8_part *part, int32_t frames) {
    int32_t kept = kept_rows ? nn8_keep(kept_rows, part->result, frames) : 0;
    part->first = part->first_channel = 0, part->last_channel = NN8_ALL_CHANNELS;
    if (kept) {
        part->last = kept_rows->first;
        if (part->last) {
            kernel(step, part);
        }
        part->first = part->last + kept;
    }
    part->last = ((const nn8_runs_step *)step)->items;
    kernel(step, part);
}

#endif

// From a microphone's words to samples, and from samples in chunks of any size to frames.

#include "arithmetic.h"

static void copy_samples(int16_t *to, const int16_t *from, int count) {
    const int16_t *end = from + count;
    for (; end - from >= 8; from += 8, to += 8) {
        #pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            to[i] = from[i];
        }
    }
    while (from != end) {
        *to++ = *from++;
    }
}

int kws_feed(kws_state *state, const kws_tables *tables, const int16_t *samples, int count, int8_t *frames) {
    for (int made = 0;; made++) {
        int wanted = KWS_WINDOW - state->filled, taken = count < wanted ? count : wanted;
        copy_samples(state->history + state->filled, samples, taken);
        state->filled += taken;
        if (taken < wanted) {
            return made;
        }
        if (state->channels == KWS_BANDS) {
            kws_micro_frame(state, tables, frames);
        } else {
            kws_mfcc_frame(state, tables, frames);
        }
        state->filled -= state->step;
        copy_samples(state->history, state->history + state->step, state->filled);
        samples += taken;
        count -= taken;
        frames += state->channels;
    }
}

static uint32_t reading_of(const kws_conditioner *conditioner, uint32_t word) {
    return (word >> conditioner->shift & conditioner->mask) ^ conditioner->flip;
}

void kws_condition(kws_conditioner *conditioner, const uint32_t *words, int count, int16_t *samples) {
    conditioner->clipped = conditioner->changes = 0;
    if (count == 0) {
        return;
    }
    uint32_t first = reading_of(conditioner, words[0]);
    for (int i = 1; i < count && !conditioner->changes; i++) {
        conditioner->changes = reading_of(conditioner, words[i]) ^ first;
    }

    uint32_t shift = conditioner->shift, mask = conditioner->mask, flip = conditioner->flip;
    int32_t gain = conditioner->gain, offset = conditioner->offset ? conditioner->offset : (int32_t)first << 10;
    const uint32_t *end = words + count;
    do {
        uint32_t reading = (*words++ >> shift & mask) ^ flip;
        int32_t centred = (int32_t)reading - (offset >> 10), sample = centred * gain >> 8;
        offset += centred;
        if (__builtin_expect(sample != (int16_t)sample || reading == 0 || reading == mask, 0)) {
            conditioner->clipped++;
            sample = clamp(sample, -32768, 32767);
        }
        *samples++ = (int16_t)sample;
    } while (words != end);
    conditioner->offset = offset;
}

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

void kws_condition(kws_conditioner *conditioner, const uint32_t *words, int count, int16_t *samples) {
    kws_conditioner c = *conditioner;
    uint32_t first = count ? (words[0] >> c.shift & c.mask) ^ c.flip : 0;
    c.clipped = c.changes = 0;
    if (c.offset == 0) {
        c.offset = first << 10;
    }
    for (int i = 0; i < count; i++) {
        uint32_t reading = (words[i] >> c.shift & c.mask) ^ c.flip;
        int32_t centred = (int32_t)reading - (c.offset >> 10), sample = centred * c.gain >> 8;
        c.offset += centred;
        c.changes |= reading ^ first;
        if (sample != (int16_t)sample || reading - 1 >= c.mask - 1) {
            c.clipped++;
            sample = clamp(sample, -32768, 32767);
        }
        samples[i] = (int16_t)sample;
    }
    *conditioner = c;
}

// For the CPUs whose nn8_slide starts from a plain copy of its column.

#ifndef NN8_COLUMN_H
#define NN8_COLUMN_H

#include "../nn8.h"
#include "cpu.h"

static inline nn8_word *nn8_repeat(nn8_word *to, uint32_t word, int32_t count) {
    for (; count; count--) {
        *to++ = word;
    }
    return to;
}

// Returns the column's end.
static inline nn8_word *nn8_copy_column(const nn8_slide_job *job, nn8_word *to) {
    int32_t quads = job->line_quads, step = job->line_step;
    const uint8_t *line = (const uint8_t *)job->from;
    to = nn8_repeat(to, job->padding, job->above * quads);
    for (int32_t lines = job->inside; lines; lines--, line = NN8_AFTER(uint8_t, line, step)) {
        const uint8_t *from = line, *end = line + 4 * quads;
        do {
#ifdef NN8_ARM_DSP  // This becomes one unaligned load.
            *to = from[0] | from[1] << 8 | from[2] << 16 | (uint32_t)from[3] << 24;
#else
            uint8_t *bytes = (uint8_t *)to;
            bytes[0] = from[0], bytes[1] = from[1], bytes[2] = from[2], bytes[3] = from[3];
#endif
            to++, from += 4;
            NN8_AS_IT_IS(to, from);
        } while (from != end);
    }
    return nn8_repeat(to, job->padding, job->below * quads);
}

#endif

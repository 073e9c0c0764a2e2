// Operations on one element at a time. Each may be done in place.

#include "window.h"

#define AT_ONCE 192

typedef struct {
    const nn8_binary_step *step;
    const int8_t *source, *other;
    int8_t *result;
    int32_t count;
    int32_t source_weight, other_weight;  // What one step of each adds to a sum, in 65536ths.
} stretch;

static NN8_NOINLINE int32_t finish(const nn8_binary_step *step, int32_t total) {
    int32_t zero = step->zero_point;
    return nn8_clamp(nn8_scale(total, step->multiplier, step->shift), step->low - zero, step->high - zero) + zero;
}

static int32_t add_exactly(const nn8_binary_step *step, int32_t a, int32_t b) {
    uint32_t x = nn8_scale((a - step->source_zero) * (1 << 20), step->source_multiplier, step->source_shift);
    uint32_t y = nn8_scale((b - step->other_zero) * (1 << 20), step->other_multiplier, step->other_shift);
    return finish(step, step->kind == NN8_ADD ? x + y : x - y);
}

static int32_t add_weight(const nn8_binary_step *step, int32_t multiplier, int32_t shift) {
    return nn8_scale(nn8_scale(1 << 30, multiplier, shift), step->multiplier, step->shift + 6);
}

// TFLM's three roundings come to a weighted sum that is off by less than ADD_ERROR / 65536, most of
// it from rounding the two weights. So only sums that near to a half need the exact way.
#define ADD_ERROR 288

static NN8_NOINLINE void add(const stretch *s) {
    const nn8_binary_step *step = s->step;
    uint32_t start = ((uint32_t)step->zero_point << 16) + (1 << 15) + ADD_ERROR;
    start -= (uint32_t)s->source_weight * step->source_zero + (uint32_t)s->other_weight * step->other_zero;
    nn8_blend_job job = {
        s->result, s->source, s->other, s->source_weight, s->other_weight, start, step->low, step->high, 2 * ADD_ERROR,
    };
    for (int32_t i = s->count; i > 0;) {
        i = s->source_weight ? nn8_blend(&job, i) : i - 1;
        if (i >= 0) {
            s->result[i] = (int8_t)add_exactly(step, s->source[i], s->other[i]);
        }
    }
}

static NN8_NOINLINE void products(nn8_int *to, const int8_t *source, const int8_t *other, const stretch *s) {
    int32_t source_zero = s->step->source_zero, other_zero = s->step->other_zero, i = s->count - 1;
    do {
        to[i] = (source[i] - source_zero) * (other[i] - other_zero);
    } while (--i >= 0);
}

static NN8_NOINLINE void multiply(const stretch *s) {
    nn8_int sums[AT_ONCE], bias = 0;
    products(sums, s->source, s->other, s);
    nn8_requantize_all(sums, s->count, &bias, &s->step->multiplier, &s->step->zero_point, s->result);
}

// Negative values are multiplied together, as by `multiply`. The others are looked up, or computed
// the first time that they are seen.
static NN8_NOINLINE void prelu(const stretch *s, int16_t *known) {
    const nn8_binary_step *step = s->step;
    nn8_int sums[AT_ONCE], bias = 0;
    int8_t negative[AT_ONCE], *result = s->result;
    const int8_t *source = s->source;
    products(sums, source, s->other, s);
    nn8_requantize_all(sums, s->count, &bias, &step->source_multiplier, &step->zero_point, negative);
    for (int32_t i = s->count - 1, zero = step->source_zero; i >= 0; i--) {
        int32_t above = source[i] - zero;
        if (above >= 0 && known[above] < -128) {
            known[above] = (int16_t)finish(step, above);
        }
        result[i] = (int8_t)(above < 0 ? negative[i] : known[above]);
    }
}

static NN8_NOINLINE void choose(const stretch *s) {
    const int8_t *source = s->source, *other = s->other;
    int8_t *result = s->result;
    int32_t flip = -(s->step->kind == NN8_MINIMUM), low = s->step->low, high = s->step->high;
    for (int32_t i = s->count - 1; i >= 0; i--) {
        result[i] = (int8_t)nn8_clamp(nn8_max(source[i] ^ flip, other[i] ^ flip) ^ flip, low, high);
    }
}

NN8_SMALL void nn8_binary(const void *record, const nn8_part *part) {
    const nn8_binary_step *step = record;
    stretch s;
    s.step = step, s.source_weight = s.other_weight = 0;
    if (step->kind <= NN8_SUBTRACT && step->shift <= -14 && step->source_shift <= 0 && step->other_shift <= 0) {
        s.source_weight = add_weight(step, step->source_multiplier, step->source_shift);
        s.other_weight = add_weight(step, step->other_multiplier, step->other_shift);
        s.other_weight = step->kind == NN8_ADD ? s.other_weight : -s.other_weight;
    }
    const int8_t *other = (const int8_t *)part->other;
    int32_t size = step->other_size, at = part->first - (int32_t)nn8_divide(part->first, size) * size;
    // A short operand that repeats is written out several times, to make stretches long.
    int8_t repeated[AT_ONCE];
    for (; size <= AT_ONCE / 2 && size < part->last - part->first; size *= 2, other = repeated) {
        if (other != repeated) {
            nn8_move(repeated, other, size);
        }
        nn8_move(repeated + size, other, size);
    }
    int16_t known[256];
    if (step->kind == NN8_PRELU) {
        nn8_fill(known, 128, sizeof known);
    }
    for (int32_t i = part->first; i < part->last; i += s.count) {
        s.source = part->source + i, s.other = other + at, s.result = part->result + i;
        s.count = nn8_min(nn8_min(part->last - i, size - at), AT_ONCE);
        if (step->kind <= NN8_SUBTRACT) {
            add(&s);
        } else if (step->kind == NN8_MULTIPLY) {
            multiply(&s);
        } else if (step->kind == NN8_PRELU) {
            prelu(&s, known);
        } else {
            choose(&s);
        }
        at = at + s.count < size ? at + s.count : 0;
    }
}

void nn8_lookup(const void *record, const nn8_part *part) {
    const uint8_t *source = (const uint8_t *)part->source + part->first, *table = part->other;
    uint8_t *result = (uint8_t *)part->result + part->first;
    (void)record;
    for (int32_t i = part->last - part->first - 1; i >= 0; i--) {
        result[i] = table[source[i]];
    }
}

// Operations on one element at a time. Each may be done in place.

#include "cpu/cpu.h"
#include "nn8.h"

#define AT_ONCE 128

// A stretch of elements over which the second operand moves on by `other_step`, 1 or 0.
typedef struct {
    const nn8_binary_step *step;
    const int8_t *source, *other;
    int8_t *result;
    int32_t count, other_step;
} stretch;

static int32_t finish(const nn8_binary_step *step, int32_t total, int32_t multiplier, int32_t shift) {
    int32_t zero = step->zero_point;
    return nn8_clamp(nn8_scale(total, multiplier, shift), step->low - zero, step->high - zero) + zero;
}

static NN8_NOINLINE int32_t add_exactly(const nn8_binary_step *step, int32_t a, int32_t b) {
    uint32_t x = nn8_scale((a - step->source_zero) * (1 << 20), step->source_multiplier, step->source_shift);
    uint32_t y = nn8_scale((b - step->other_zero) * (1 << 20), step->other_multiplier, step->other_shift);
    return finish(step, step->kind == NN8_ADD ? x + y : x - y, step->multiplier, step->shift);
}

// What one step of an input adds to the result, with 16 bits of fraction.
static int32_t add_weight(const nn8_binary_step *step, int32_t multiplier, int32_t shift) {
    return nn8_scale(nn8_scale(1 << 30, multiplier, shift), step->multiplier, step->shift + 6);
}

// TFLM's three roundings come to a weighted sum that is off by less than ADD_ERROR / 65536, most of
// it from rounding the two weights. So only sums that near to a half need the exact way.
#define ADD_ERROR 288

static NN8_NOINLINE void add(const stretch *s, int32_t source_weight, int32_t other_weight) {
    const nn8_binary_step *step = s->step;
    uint32_t start = ((uint32_t)step->zero_point << 16) + (1 << 15) + ADD_ERROR;
    start -= (uint32_t)source_weight * step->source_zero + (uint32_t)other_weight * step->other_zero;
    const int8_t *source = s->source, *other = s->other;
    int8_t *result = s->result;
    int32_t low = step->low, high = step->high, mask = -s->other_step;
    for (int32_t i = s->count - 1; i >= 0; i--) {
        int32_t sum = start + (uint32_t)source[i] * source_weight + (uint32_t)other[i & mask] * other_weight;
        int32_t value = sum >> 16;
        if ((uint16_t)sum < 2 * ADD_ERROR) {
            value = add_exactly(step, source[i], other[i & mask]);
        }
        result[i] = (int8_t)nn8_clamp(value, low, high);
    }
}

static NN8_NOINLINE void multiply(const stretch *s) {
    const nn8_binary_step *step = s->step;
    nn8_int products[AT_ONCE], no_bias = 0;
    int32_t source_zero = step->source_zero, other_zero = step->other_zero, mask = -s->other_step;
    for (int32_t i = s->count - 1; i >= 0; i--) {
        products[i] = (s->source[i] - source_zero) * (s->other[i & mask] - other_zero);
    }
    nn8_requantize_job job = {
        products, s->result, s->count, 1, 1, 0, 0, &no_bias, &step->multiplier, 0, 0,
        step->zero_point, step->low, step->high,
    };
    nn8_requantize(&job);
}

static NN8_NOINLINE void combine(const stretch *s) {
    const nn8_binary_step *step = s->step;
    for (int32_t i = 0; i < s->count; i++) {
        int32_t a = s->source[i], b = s->other[i * s->other_step], value;
        if (step->kind >= NN8_MINIMUM) {
            value = step->kind == NN8_MINIMUM ? nn8_min(a, b) : nn8_max(a, b);
            value = nn8_clamp(value, step->low, step->high);
        } else if (step->kind != NN8_PRELU) {
            value = add_exactly(step, a, b);
        } else if (a >= step->source_zero) {
            value = finish(step, a - step->source_zero, step->multiplier, step->shift);
        } else {
            value = (a - step->source_zero) * (b - step->other_zero);
            value = finish(step, value, step->source_multiplier, step->source_shift);
        }
        s->result[i] = (int8_t)value;
    }
}

void nn8_binary(const void *record, const nn8_part *part) {
    const nn8_binary_step *step = record;
    int32_t source_weight = 0, other_weight = 0, size = step->other_size;
    int weighted = step->kind <= NN8_SUBTRACT && step->shift <= -14 && step->source_shift <= 0 &&
                   step->other_shift <= 0;
    if (weighted) {
        source_weight = add_weight(step, step->source_multiplier, step->source_shift);
        other_weight = add_weight(step, step->other_multiplier, step->other_shift);
        other_weight = step->kind == NN8_ADD ? other_weight : -other_weight;
    }
    int32_t at = part->first - (int32_t)nn8_divide(part->first, size) * size;
    stretch s;
    s.step = step, s.other_step = size > 1;
    for (int32_t i = part->first; i < part->last; i += s.count) {
        s.source = part->source + i, s.other = (const int8_t *)part->other + at, s.result = part->result + i;
        s.count = nn8_min(part->last - i, size > 1 ? size - at : part->last);
        if (weighted) {
            add(&s, source_weight, other_weight);
        } else if (step->kind == NN8_MULTIPLY) {
            s.count = nn8_min(s.count, AT_ONCE);
            multiply(&s);
        } else {
            combine(&s);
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

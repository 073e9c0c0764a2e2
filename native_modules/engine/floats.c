// Between float32 and int8, in integers, so that every board rounds as TFLM does.
// The step's scale is a float32, given as its 24-bit mantissa and its biased exponent.

#include "arithmetic.h"
#include "nn8.h"

// The float's size over the scale, rounded to a float32 and then to an integer.
static int32_t divide(const nn8_floats_step *step, uint32_t bits) {
    int32_t doublings = (int32_t)(bits >> 23 & 255) - step->exponent + 1;
    if (doublings < 0 || !(bits & 0x7f800000)) {
        return 0;
    }
    if (doublings > 10) {
        return 256;
    }
    uint32_t mantissa = step->mantissa, left = (bits & 0x7fffff) | 0x800000, halves = 0;
    for (; doublings >= 0; doublings--, left <<= 1) {
        halves <<= 1;
        if (left >= mantissa) {
            left -= mantissa, halves++;
        }
    }
    // A quotient within half a float32 step of the next half is rounded up to it.
    uint32_t short_by = mantissa - (left >> 1);
    if (short_by < 1 << 11) {
        int32_t precision = 25;
        while (halves >> (25 - precision)) {
            precision--;
        }
        halves += short_by <= mantissa >> precision;
    }
    return (halves + 1) >> 1;
}

void nn8_quantize(const void *record, const nn8_part *part) {
    const nn8_floats_step *step = record;
    for (int32_t i = part->first; i < part->last; i++) {
        uint32_t bits = nn8_load(part->source + 4 * i);
        int32_t size = divide(step, bits);
        part->result[i] = (int8_t)nn8_clamp(step->zero_point + (bits >> 31 ? -size : size), -128, 127);
    }
}

// The bits of the float32 nearest to size * scale.
static uint32_t multiply(const nn8_floats_step *step, uint32_t size) {
    uint32_t product = size * step->mantissa, extra = 0;
    for (uint32_t top = product >> 24; top; top >>= 1) {
        extra++;
    }
    if (extra) {
        product = (product + (1 << (extra - 1)) - 1 + (product >> extra & 1)) >> extra;  // Ties to even.
    }
    return size ? ((step->exponent + extra - 1) << 23) + product : 0;
}

void nn8_dequantize(const void *record, const nn8_part *part) {
    const nn8_floats_step *step = record;
    for (int32_t i = part->first; i < part->last; i++) {
        int32_t value = part->source[i] - step->zero_point;
        nn8_store(part->result + 4 * i, (uint32_t)(value < 0) << 31 | multiply(step, value < 0 ? -value : value));
    }
}

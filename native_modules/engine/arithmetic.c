#include "arithmetic.h"

NN8_NOINLINE int32_t nn8_fraction_of(int32_t value, int32_t fraction) {
    return nn8_multiply_fraction(value, fraction);
}

int32_t nn8_scale(int32_t value, int32_t multiplier, int32_t shift) {
    if (shift > 0) {
        return nn8_fraction_of((int32_t)((uint32_t)value << (shift & 31)), multiplier);
    }
    return nn8_divide_by_power(nn8_fraction_of(value, multiplier), -(uint32_t)shift & 31);
}

uint32_t nn8_divide(uint32_t value, uint32_t divisor) {
    uint32_t quotient = 0, bit = 1;
    while (divisor <= value >> 1) {
        divisor <<= 1;
        bit <<= 1;
    }
    for (; bit; bit >>= 1, divisor >>= 1) {
        if (value >= divisor) {
            value -= divisor;
            quotient += bit;
        }
    }
    return quotient;
}

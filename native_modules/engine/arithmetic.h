// Small integer helpers, and TensorFlow Lite Micro's fixed-point arithmetic.

#ifndef NN8_ARITHMETIC_H
#define NN8_ARITHMETIC_H

#include <stdint.h>

#ifdef __GNUC__
typedef uint32_t __attribute__((may_alias)) nn8_word;
typedef int32_t __attribute__((may_alias)) nn8_int;
typedef int16_t __attribute__((may_alias)) nn8_half;
#define NN8_NOINLINE __attribute__((noinline))
// GCC would turn plain loops into calls of the C library.
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif
#else
typedef uint32_t nn8_word;
typedef int32_t nn8_int;
typedef int16_t nn8_half;
#define NN8_NOINLINE
#endif

// Compiled for size, where that is tight. Xtensa's .mpy linker would misplace the section.
#if defined(__GNUC__) && defined(__ARM_ARCH_6M__)
#define NN8_SMALL __attribute__((cold))
#else
#define NN8_SMALL
#endif

static inline int32_t nn8_min(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static inline int32_t nn8_max(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline int32_t nn8_clamp(int32_t value, int32_t low, int32_t high) {
    return nn8_min(nn8_max(value, low), high);
}

static inline int32_t nn8_whole_words(int32_t size) {
    return (size + 3) & -4;
}

static inline int nn8_is_aligned(const void *pointer) {
    return ((uintptr_t)pointer & 3) == 0;
}

// Little-endian, at any alignment.
static inline uint32_t nn8_load(const void *from) {
    const uint8_t *bytes = from;
    if (nn8_is_aligned(from)) {
        return *(const nn8_word *)from;
    }
    return bytes[0] | bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline void nn8_store(void *to, uint32_t value) {
    for (int i = 0; i < 4; i++) {
        ((uint8_t *)to)[i] = (uint8_t)(value >> 8 * i);
    }
}

// value * fraction / 2^31, with halves rounded up. The fraction is not negative.
static inline int32_t nn8_multiply_fraction(int32_t value, int32_t fraction) {
#if defined(__ARM_ARCH_6M__) || defined(__XTENSA__) || defined(NN8_NO_LONG_MULTIPLY)
    uint32_t low = value & 0xffff, high = (uint32_t)(value >> 16);
    uint32_t fraction_low = fraction & 0xffff, fraction_high = (uint32_t)fraction >> 16;
    uint32_t carry = low * fraction_high + (low * fraction_low >> 16) + (1 << 14);
    int32_t cross = (int32_t)(high * fraction_low);
    uint32_t top = 2 * high * fraction_high + (uint32_t)(cross >> 15);
    return (int32_t)(top + ((carry + (cross & 0x7fff)) >> 15));
#else
    return (int32_t)(((int64_t)value * fraction + (1 << 30)) >> 31);
#endif
}

// The same, not inlined.
int32_t nn8_fraction_of(int32_t value, int32_t fraction);

// value / 2^bits, with halves rounded away from zero. Bits are 0 to 31.
static inline int32_t nn8_divide_by_power(int32_t value, int32_t bits) {
    uint32_t sign = (uint32_t)(value >> 31);
    uint32_t size = ((((uint32_t)value ^ sign) - sign) + (1u << bits >> 1)) >> bits;
    return (int32_t)((size ^ sign) - sign);
}

// value * multiplier * 2^(shift - 31). It rounds twice, as TFLM does.
int32_t nn8_scale(int32_t value, int32_t multiplier, int32_t shift);

// Division, which a native module on a Cortex-M0+ lacks. It is quick for small quotients.
uint32_t nn8_divide(uint32_t value, uint32_t divisor);

#endif

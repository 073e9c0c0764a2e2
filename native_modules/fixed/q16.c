#include "q16.h"

#if defined(__ARM_ARCH_6M__) || defined(__XTENSA__) || defined(NN8_NO_LONG_MULTIPLY)
#define SHORT_MULTIPLY
#endif

static inline int64_t long_product(int32_t a, int32_t b) {
#ifdef SHORT_MULTIPLY
    int32_t a_high = a >> 16, b_high = b >> 16, a_low = a & 0xffff, b_low = b & 0xffff;
    uint32_t low = (uint32_t)a_low * b_low;
    int32_t one = a_high * b_low + (int32_t)(low >> 16), other = a_low * b_high + (one & 0xffff);
    uint32_t high = a_high * b_high + (one >> 16) + (other >> 16);
    return (int64_t)((uint64_t)high << 32 | (uint32_t)a * b);
#else
    return (int64_t)a * b;
#endif
}

static inline int32_t clip(int64_t value) {
    return value == (int32_t)value ? (int32_t)value : value < 0 ? INT32_MIN : INT32_MAX;
}

static inline int32_t narrow(int64_t product) {
    return clip((product + 0x8000 - (product < 0)) >> 16);
}

static inline uint32_t size_of(int32_t value) {
    return value < 0 ? -(uint32_t)value : (uint32_t)value;
}

static int32_t divide(int32_t a, int32_t b) {
    uint32_t divisor = size_of(b), left = size_of(a) >> 15, bits = size_of(a) << 17;
    if (left >= divisor) {
        return (a ^ b) < 0 ? INT32_MIN : INT32_MAX;
    }
    // The dividend's bits leave at the top as those of twice the quotient come in below.
    for (int i = 32; i; i--) {
        left = left << 1 | bits >> 31, bits <<= 1;
        if (left >= divisor) {
            left -= divisor, bits++;
        }
    }
    int64_t size = (bits >> 1) + (bits & 1);
    return clip((a ^ b) < 0 ? -size : size);
}

void q16_each(int operation, const int32_t *a, const int32_t *b, int32_t *result, int32_t count,
              int32_t b_step) {
    const int32_t *end = a + count;
    for (; operation == Q16_ADD && a != end; b += b_step) {
        *result++ = clip((int64_t)*a++ + *b);
    }
    for (; operation == Q16_SUBTRACT && a != end; b += b_step) {
        *result++ = clip((int64_t)*a++ - *b);
    }
    for (; operation == Q16_MULTIPLY && a != end; b += b_step) {
        *result++ = narrow(long_product(*a++, *b));
    }
    for (; a != end; b += b_step) {
        *result++ = divide(*a++, *b);
    }
}

// A sum of products: `lines` lines of `count`, with a's adjacent and b's `b_step` apart.
typedef struct {
    const int32_t *a, *b;
    int32_t count, b_step, lines, a_line, b_line;
} terms;

// Products may each take 63 bits, so their halves are summed apart.
static int32_t sum_any(const terms *t) {
    int64_t high = 0;
    uint64_t low = 0;
    for (int32_t line = 0; line < t->lines; line++) {
        const int32_t *a = t->a + line * t->a_line, *b = t->b + line * t->b_line;
        for (int32_t i = 0; i < t->count; i++) {
            int64_t product = long_product(a[i], b[i * t->b_step]);
            high += product >> 32, low += (uint32_t)product;
        }
    }
    high += (int64_t)(low >> 32);
    if (high < -0x10000 || high > 0x10000) {
        return high < 0 ? INT32_MIN : INT32_MAX;
    }
    return narrow((int64_t)((uint64_t)high << 32 | (uint32_t)low));
}

#ifdef SHORT_MULTIPLY
// `whole` sums the products each rounded down, and `wrapped` the low 32 bits of the exact ones.
typedef struct {
    uint32_t whole, wrapped;
} total;

static inline void accumulate(total *sum, int32_t a, int32_t b) {
    uint32_t b_low = (uint16_t)b;
    sum->wrapped += (uint32_t)a * b;
    sum->whole += (uint32_t)a * (b >> 16) + (a >> 16) * b_low + ((uint16_t)a * b_low >> 16);
}

static inline int32_t rounded(total sum) {
    uint32_t lost = sum.wrapped - (sum.whole << 16);
    int32_t floor = (int32_t)(sum.whole + (lost >> 16));
    return floor + (int32_t)(((lost & 0xffff) + 0x8000 - (floor < 0)) >> 16);
}
#else
typedef struct {
    int64_t exact;
} total;

static inline void accumulate(total *sum, int32_t a, int32_t b) {
    sum->exact += (int64_t)a * b;
}

static inline int32_t rounded(total sum) {
    return narrow(sum.exact);
}
#endif

static __attribute__((noinline)) void sum_line(total *to, const int32_t *a, const int32_t *b, const terms *t) {
    total sum = *to;
    const int32_t *end = a + t->count;
    for (int32_t step = t->b_step;; b += step) {
        accumulate(&sum, *a++, *b);
        if (a == end) {
            break;
        }
    }
    *to = sum;
}

static int32_t sum_small(const terms *t) {
    total sum = {0};
    for (int32_t line = 0; line < t->lines; line++) {
        sum_line(&sum, t->a + line * t->a_line, t->b + line * t->b_line, t);
    }
    return rounded(sum);
}

// No value is larger in size than 2 to this power.
static int bits_of(const int32_t *values, int32_t count) {
    uint32_t all = 0;
    int bits = 0;
    for (int32_t i = 0; i < count; i++) {
        all |= values[i] ^ values[i] >> 31;
    }
    for (; all; all >>= 1) {
        bits++;
    }
    return bits;
}

// Whether no sum of `count` products can come near the end of the range, so that sum_small will do.
static int is_small(const int32_t *a, int32_t a_size, const int32_t *b, int32_t b_size, int32_t count) {
    int32_t fewer = count - 1;
    return count <= 0x8000 && bits_of(a, a_size) + bits_of(b, b_size) + bits_of(&fewer, 1) <= 46;
}

void q16_matmul(const int32_t *a, const int32_t *b, int32_t *result, int32_t rows, int32_t depth,
                int32_t columns) {
    int small = is_small(a, rows * depth, b, depth * columns, depth);
    terms t = {a, b, depth, columns, 1, 0, 0};
    for (int32_t row = 0; row < rows; row++, t.a += depth) {
        for (t.b = b; t.b < b + columns; t.b++) {
            *result++ = small ? sum_small(&t) : sum_any(&t);
        }
    }
}

void q16_conv2d(const int32_t *image, const int32_t *kernel, int32_t *result, const q16_geometry *shape) {
    int32_t height = shape->height, width = shape->width, lines = shape->lines, taps = shape->taps;
    int small = is_small(image, height * width, kernel, lines * taps, lines * taps);
    int32_t top = shape->same ? -((lines - 1) >> 1) : 0, left = shape->same ? -((taps - 1) >> 1) : 0;
    int32_t bottom = shape->same ? top + height : height - lines + 1;
    int32_t right = shape->same ? left + width : width - taps + 1;
    terms t = {image, kernel, 0, 1, 0, width, taps};
    for (int32_t y = top; y < bottom; y++) {
        int32_t above = y < 0 ? -y : 0;
        t.lines = (y + lines > height ? height - y : lines) - above;
        for (int32_t x = left; x < right; x++) {
            int32_t before = x < 0 ? -x : 0;
            t.count = (x + taps > width ? width - x : taps) - before;
            t.a = image + ((y + above) * width + x + before), t.b = kernel + above * taps + before;
            *result++ = small ? sum_small(&t) : sum_any(&t);
        }
    }
}

// Part of requantize.c: SMMLAR does each of the two roundings.

// add + a * b / 2^32, with halves rounded up.
static inline int32_t add_top_half(int32_t add, int32_t a, int32_t b) {
    __asm__("smmlar %0, %1, %2, %3" : "=r"(add) : "r"(a), "r"(b), "r"(add));
    return add;
}

static inline int32_t saturate(int32_t value) {
    __asm__("ssat %0, #8, %1" : "=r"(value) : "r"(value));
    return value;
}

static inline int32_t scaled(const run *r, int32_t sum, int32_t zero_point, int rectified) {
    // Twice the multiplier reads as 2^32 too little, for which adding the sum makes up.
    int32_t value = add_top_half(sum, sum, 2u * r->multiplier);
    return add_top_half(zero_point, rectified ? value : value + (value >> 31), 1 << (32 - r->right));
}

static inline void put_saturated(run *r, int32_t zero_point, int rectified) {
    if ((r->end - r->sums) & 1) {
        put(r, saturate(scaled(r, next_sum(r), zero_point, rectified)));
    }
    while (r->sums != r->end) {
        int32_t a = next_sum(r), b = next_sum(r);
        put(r, saturate(scaled(r, a, zero_point, rectified)));
        put(r, saturate(scaled(r, b, zero_point, rectified)));
    }
}

static inline void quickly(run *r) {
    int32_t zero_point = r->job->zero_point, low = r->job->low, high = r->job->high;
    if (high - low < 255) {
        while (r->sums != r->end) {
            put(r, nn8_clamp(scaled(r, next_sum(r), zero_point, 0), low, high));
        }
    } else if (zero_point == -128) {
        put_saturated(r, zero_point, 1);
    } else {
        put_saturated(r, zero_point, 0);
    }
}

// Part of requantize.c, for every Xtensa: it does without a long multiply.
//
// One 32-bit multiply estimates the result, with 24 bits of fraction. Only an estimate that is
// within its error of a rounding step is worked out exactly. Sums are clamped instead of results,
// at bounds that give the lowest and the highest result.

typedef struct {
    int32_t least, most, factor;
    uint32_t start, sure;  // An estimate is sure if it has any of those bits.
} estimate;

#ifdef NN8_XTENSA_MAC16
#define ESTIMATES(drop) \
    __asm__ volatile("   ssr %[dropped]\n" \
                     "   loop %[value], 1f\n" \
                     "   l32i %[value], %[sums], 0\n" \
                     "   addi %[sums], %[sums], 4\n" \
                     "   add %[value], %[value], %[bias]\n" drop \
                     "   max %[value], %[value], %[least]\n" \
                     "   min %[value], %[value], %[most]\n" \
                     "   mull %[value], %[value], %[factor]\n" \
                     "   add %[value], %[value], %[start]\n" \
                     "   bnone %[value], %[sure], 2f\n" \
                     "   extui %[value], %[value], 24, 8\n" \
                     "   s8i %[value], %[result], 0\n" \
                     "   add %[result], %[result], %[step]\n" \
                     "1: addi %[sums], %[sums], 4\n" \
                     "2: addi %[sums], %[sums], -4\n" \
                     : [value] "+&r"(value), [sums] "+&r"(r->sums), [result] "+&r"(r->result) \
                     : [bias] "r"(r->bias), [least] "r"(e->least), [most] "r"(e->most), [factor] "r"(e->factor), \
                       [start] "r"(e->start), [sure] "r"(e->sure), [step] "r"(r->step), [dropped] "r"(dropped) \
                     : "memory")
#endif

// Goes on to the run's end, or to the first sum that is in doubt.
static inline void put_estimates(run *r, const estimate *e, int32_t dropped) {
#ifdef ESTIMATES
    int32_t value = r->end - r->sums;
    if (dropped) {
        ESTIMATES("sra %[value], %[value]\n");
    } else {
        ESTIMATES("");
    }
#else
    do {
        int32_t sum = (int32_t)(*r->sums + r->bias) >> dropped;
        uint32_t value = (uint32_t)nn8_clamp(sum, e->least, e->most) * e->factor + e->start;
        if (!(value & e->sure)) {
            return;
        }
        put(r, value >> 24);
    } while (++r->sums != r->end);
#endif
}

static inline __attribute__((always_inline)) void estimate_run(run *r, int32_t dropped, int32_t error_bits) {
    const nn8_requantize_job *job = r->job;
    estimate e;
    e.factor = ((r->multiplier >> (6 + r->right - dropped)) + 1) >> 1;
    e.most = (int32_t)((uint32_t)(job->high - job->zero_point) << 23) / (e.factor >> 1);
    e.least = (int32_t)((uint32_t)(job->low - job->zero_point) << 23) / (e.factor >> 1);
    e.start = (2u * job->zero_point + 1) << 23;
    // The first rounding moves the step towards zero, which is error if sums can have either sign.
    if (e.least >= 0) {
        e.start += (1 << 23) >> r->right;
    } else {
        error_bits = nn8_max(error_bits, 23 - r->right) + 1;
    }
    uint32_t error = 1 << error_bits;
    e.start += error, e.sure = (1 << 24) - 2 * error;
    do {
        put_estimates(r, &e, dropped);
        if (r->sums == r->end) {
            return;
        }
        put(r, exactly(job, r->scale, next_sum(r)));
    } while (r->sums != r->end);
}

static inline void quickly(run *r) {
    if (r->end - r->sums == 1) {
        put_exactly(r);
    } else if (r->right <= 9) {
        estimate_run(r, 0, r->right + 8);
    } else {
        estimate_run(r, r->right - 8, 17);  // Large sums lose their low bits first.
    }
}

// Part of requantize.c. The top half of 2 * sum times 2 * multiplier has one bit of fraction, and
// then one addition and one shift make both roundings and add the zero point.

#define MOST_RIGHT 21  // So that a byte fits above the shift, and a sum of -2^30 gives `low`.

// One of four sums in a round of the rectified loop. Those above zero take the detour.
#define RECTIFY(i) \
    "1" #i ": lw %[value], 4 * " #i "(%[sums])\n" \
    "   add %[value], %[value], %[bias]\n" \
    "   bgtz %[value], 2" #i "b\n" \
    "   sb %[low], 0(%[result])\n" \
    "3" #i ": add %[result], %[result], %[step]\n"
#define DETOUR(i) \
    "2" #i ": slli %[value], %[value], 1\n" \
    "   mulhu %[value], %[value], %[twice]\n" \
    "   bltu %[value], %[most], 1f\n" \
    "   mv %[value], %[most]\n" \
    "1: add %[value], %[value], %[start]\n" \
    "   srl %[value], %[value], %[shift]\n" \
    "   sb %[value], 0(%[result])\n" \
    "   j 3" #i "f\n"

static inline void quickly(run *r) {
    const nn8_requantize_job *job = r->job;
    int32_t low = job->low - job->zero_point, high = job->high - job->zero_point;
    if (r->right > MOST_RIGHT || low > 0 || high < 0) {
        put_long_products(r);
        return;
    }
    uint32_t shift = r->right + 1, twice = 2u * r->multiplier, most = (uint32_t)high << shift;
    uint32_t start = ((2u * job->zero_point + 1) << r->right) + 1, value;
    if (!low) {
        // Rounds end with the run, so the first may start part way.
        uint32_t skip = ((uintptr_t)r->sums - (uintptr_t)r->end) & 12;
        __asm__ volatile("   beqz %[skip], 10f\n"
                         "   sub %[sums], %[sums], %[skip]\n"
                         "   addi %[value], %[skip], -8\n"
                         "   bgtz %[value], 13f\n"
                         "   beqz %[value], 12f\n"
                         "   j 11f\n" DETOUR(0) DETOUR(1) DETOUR(2) DETOUR(3)
                         RECTIFY(0) RECTIFY(1) RECTIFY(2) RECTIFY(3)
                         "   addi %[sums], %[sums], 16\n"
                         "   bne %[sums], %[end], 10b\n"
                         : [value] "=&r"(value), [sums] "+&r"(r->sums), [result] "+&r"(r->result)
                         : [skip] "r"(skip), [end] "r"(r->end), [bias] "r"(r->bias), [step] "r"(r->step),
                           [low] "r"(job->low), [twice] "r"(twice), [most] "r"(most), [start] "r"(start),
                           [shift] "r"(shift)
                         : "memory");
        return;
    }
    int32_t least = (int32_t)((uint32_t)low << shift);
    do {
        int32_t sum = next_sum(r);
        if (sum >= 0) {
            value = (uint64_t)(2u * sum) * twice >> 32;
            value = value < most ? value : most;
        } else {
            sum = nn8_max(sum, -(1 << 30));
            value = nn8_max((int32_t)((int64_t)(2 * sum) * twice >> 32) - 2, least);
        }
        put(r, (value + start) >> shift);
    } while (r->sums != r->end);
}

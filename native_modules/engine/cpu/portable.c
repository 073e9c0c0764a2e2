// The inner loops in plain C, apart from those in products.c.

#include "cpu.h"

#ifndef NN8_OWN_REQUANTIZE

void nn8_requantize(const nn8_requantize_job *job) {
    int32_t zero_point = job->zero_point, count = job->count, step = job->result_step;
    int32_t low = job->low - zero_point, high = job->high - zero_point;
    for (int32_t run = 0; run < job->runs; run++) {
        const nn8_int *sums = NN8_AFTER(const nn8_int, job->sums, run * job->sums_run_step);
        const nn8_int *scale = NN8_AFTER(const nn8_int, job->scale, run * job->scale_step);
        uint32_t bias = *NN8_AFTER(const nn8_int, job->bias, run * job->bias_step);
        int8_t *result = job->result + run * job->result_run_step;
        int32_t multiplier = scale[0], left = nn8_max(scale[1], 0) & 31;
        int32_t right = -(uint32_t)nn8_min(scale[1], 0) & 31;
        for (int32_t i = 0; i < count; i++) {
            int32_t value = nn8_multiply_fraction((int32_t)((sums[i] + bias) << left), multiplier);
            result[i * step] = (int8_t)(nn8_clamp(nn8_divide_by_power(value, right), low, high) + zero_point);
        }
    }
}
#endif

#ifndef NN8_OWN_GATHER
void nn8_gather(const nn8_gather_job *job) {
    int32_t count = job->count, to_step = job->to_step, from_step = job->from_step;
    int32_t to_skip = job->to_run_step - count * to_step, from_skip = job->from_run_step - count * from_step;
    nn8_int *to = job->to;
    const int8_t *from = job->from;
#define GATHER_ONE \
    *to = *from, to = NN8_AFTER(nn8_int, to, to_step), from = NN8_AFTER(int8_t, from, from_step); \
    NN8_AS_IT_IS(to, from)
    for (int32_t runs = job->runs; runs; runs--) {
        if (count & 1) {
            GATHER_ONE;
        }
        if (count & 2) {
            GATHER_ONE; GATHER_ONE;
        }
        for (int32_t fours = count >> 2; fours; fours--) {
            GATHER_ONE; GATHER_ONE; GATHER_ONE; GATHER_ONE;
        }
        to = NN8_AFTER(nn8_int, to, to_skip), from = NN8_AFTER(int8_t, from, from_skip);
    }
}
#endif

#ifndef NN8_OWN_TAPS
// Along a line, four pixels' taps meet the same values, so each is loaded once. The last four
// overlap those before, so as not to read past the end.
static NN8_NOINLINE void taps_along_line(const nn8_taps_job *job) {
    int32_t step = job->line_step, last = job->pixels - 4;
    const uint8_t *end = job->weights + job->taps;
    for (int32_t pixel = 0;; pixel = nn8_min(pixel + 4, last)) {
        const int8_t *x = job->from + pixel * step;
        const uint8_t *weights = job->weights;
        int32_t p = *x, q = *(x += step), r = *(x += step), s, weight;
        uint32_t a = 0, b = 0, c = 0, d = 0;
#define TAP(p, q, r, s) \
    (s = *(x += step), weight = *weights++ - 128, a += p * weight, b += q * weight, c += r * weight, \
     d += s * weight, weights != end)
        while (TAP(p, q, r, s) && TAP(q, r, s, p) && TAP(r, s, p, q) && TAP(s, p, q, r)) {
        }
        nn8_int *sums = job->sums + pixel;
        sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
        if (pixel == last) {
            return;
        }
    }
}

void nn8_taps(const nn8_taps_job *job) {
    nn8_int *table = job->table, *end = table + 2 * job->taps, *sums = job->sums;
    const uint8_t *weights = job->weights;
    const int8_t *from = job->from;
#ifdef NN8_OWN_TAPS_IN_ROWS
    if (nn8_taps_in_rows(job)) {
        return;
    }
#endif
    if (job->line_step && job->pixels >= 4) {
        taps_along_line(job);
        return;
    }
    for (nn8_int *tap = table; tap != end; tap += 2) {
        tap[1] = *weights++ - 128;
    }
    for (const nn8_int *places = job->places, *last = places + job->pixels; places < last; places += 4) {
        const int8_t *p = from + places[0], *q = from + places[1], *r = from + places[2], *s = from + places[3];
        const nn8_int *tap = table;
        int32_t at = tap[0], weight = tap[1];
        uint32_t a = p[at] * weight, b = q[at] * weight, c = r[at] * weight, d = s[at] * weight;
        while ((tap += 2) != end) {
            at = tap[0], weight = tap[1];
            a += p[at] * weight, b += q[at] * weight, c += r[at] * weight, d += s[at] * weight;
        }
        sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d, sums += 4;
    }
}
#endif

#ifndef NN8_OWN_FILTER_3X3
static inline int32_t row_product(const nn8_int *x, const int32_t *w) {
    return x[0] * w[0] + x[1] * w[1] + x[2] * w[2];
}

void nn8_filter_3x3(const nn8_filter_job *job) {
    int32_t count = job->count, pitch = job->runs + 2, across = job->across;
    const uint8_t *u = job->weights, *v = u + job->down, *w = v + job->down;
    const int32_t top[] = {u[0] - 128, u[across] - 128, u[2 * across] - 128};
    const int32_t middle[] = {v[0] - 128, v[across] - 128, v[2 * across] - 128};
    const int32_t bottom[] = {w[0] - 128, w[across] - 128, w[2 * across] - 128};
    nn8_int *sums = job->sums;
    for (const nn8_int *column = job->plane, *last = column + job->runs; column != last; column++) {
        // Each row is loaded once, and adds to the three sums that see it.
        const nn8_int *x = column + pitch;
        int32_t oldest = row_product(column, top) + row_product(x, middle), newer = row_product(x, top);
        for (nn8_int *end = sums + count;;) {
            x += pitch;
            const nn8_int row[] = {x[0], x[1], x[2]};
            *sums++ = oldest + row_product(row, bottom);
            if (sums == end) {
                break;
            }
            oldest = newer + row_product(row, middle), newer = row_product(row, top);
        }
    }
}
#endif

#ifndef NN8_OWN_POOL
void nn8_keep_largest(const nn8_pool_job *job) {
    int8_t *to = job->to;
    int32_t size = job->size, skip = job->step - size, last = job->taps - 1;
    // Missing taps repeat another.
    const int8_t *a = job->from[0];
    intptr_t b = job->from[last > 0] - a, c = job->from[last - (last > 0)] - a, d = job->from[last] - a;
    for (int32_t pixels = job->pixels; pixels; pixels--, a = NN8_AFTER(int8_t, a, skip)) {
        const int8_t *end = a + size;
        do {
            int32_t largest = nn8_max(nn8_max(nn8_max(nn8_max(*to, *a), a[b]), a[c]), a[d]);
            *to++ = (int8_t)largest;
        } while (++a != end);
    }
}

void nn8_add_up(const nn8_pool_job *job) {
    int32_t size = job->size, skip = job->step - size, taps = job->taps;
    for (int32_t tap = 0; tap < taps; tap += taps == 4 ? 4 : 1) {
        nn8_word *to = job->to;
        const int8_t *a = job->from[tap];
        for (int32_t pixels = job->pixels; pixels; pixels--, a = NN8_AFTER(int8_t, a, skip)) {
            const int8_t *end = a + size;
            if (taps == 4) {
                intptr_t b = job->from[1] - job->from[0], c = job->from[2] - job->from[0], d = job->from[3] - job->from[0];
                do {
                    *to++ += *a + a[b] + a[c] + a[d];
                } while (++a != end);
            } else {
                do {
                    *to++ += *a;
                } while (++a != end);
            }
        }
    }
}
#endif

#ifndef NN8_OWN_BLEND
int32_t nn8_blend(const nn8_blend_job *job, int32_t count) {
    const int8_t *source = job->source, *other = job->other;
    int8_t *result = job->result;
    uint32_t start = job->start, source_weight = job->source_weight, other_weight = job->other_weight;
    int32_t low = job->low, high = job->high, doubt = job->doubt;
    const int8_t *x = source + count, *y = other + count;
    result += count;
    do {
        int32_t sum = start + *--x * source_weight + *--y * other_weight;
        if ((sum & 0xffff) < doubt) {
            return (int32_t)(x - source);
        }
        *--result = (int8_t)nn8_clamp(sum >> 16, low, high);
    } while (x != source);
    return -1;
}
#endif

#ifndef NN8_OWN_MOVE_BLOCKS
void nn8_move_blocks(nn8_word *to, const nn8_word *from, int32_t blocks) {
    for (; blocks; blocks--, to += 4, from += 4) {
        uint32_t a = from[0], b = from[1], c = from[2], d = from[3];
        to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    }
}
#endif

#ifndef NN8_OWN_MOVE_SHORT_LINES
void nn8_move_short_lines(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step,
                          int32_t size, int32_t lines) {
    for (; lines; lines--, to = NN8_AFTER(int8_t, to, to_step), from = NN8_AFTER(int8_t, from, from_step)) {
        for (int32_t i = 0; i < size; i++) {
            to[i] = from[i];
        }
    }
}
#endif

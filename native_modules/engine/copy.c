// Moving bytes.

#include "cpu/cpu.h"
#include "nn8.h"

static void move_up(uint8_t *to, const uint8_t *from, int32_t size) {
    if (nn8_is_aligned(to) && nn8_is_aligned(from)) {
        for (; size & 3; size--) {
            to[size - 1] = from[size - 1];
        }
        // Pieces no longer than the distance do not overlap, and so can take the fast way.
        int32_t piece = (int32_t)(to - from) & -16;
        while (piece >= 64 && size >= 16) {
            piece = nn8_min(piece, size & -16);
            size -= piece;
            nn8_move_blocks((nn8_word *)(to + size), (const nn8_word *)(from + size), piece >> 4);
        }
        while ((size -= 4) >= 0) {
            *(nn8_word *)(to + size) = *(const nn8_word *)(from + size);
        }
    }
    while (--size >= 0) {
        to[size] = from[size];
    }
}

// Whole words to an aligned place from an unaligned one. Returns the bytes done; it reads none
// outside the `size`, and so leaves a few at the end.
static int32_t move_shifted(nn8_word *to, const uint8_t *from, int32_t size) {
    int32_t head = 4 - ((uintptr_t)from & 3), bits = 8 * head, words = (size - head) >> 2;
    const nn8_word *source = (const nn8_word *)(from + head);
    uint32_t carried = nn8_load(from) & ((1u << bits) - 1);
    for (nn8_word *end = to + words; to != end;) {
        uint32_t word = *source++;
        *to++ = carried | word << bits;
        carried = word >> (32 - bits);
    }
    return 4 * words;
}

void nn8_move(void *target, const void *source, int32_t size) {
    uint8_t *to = target;
    const uint8_t *from = source;
    if ((uintptr_t)to - (uintptr_t)from < (uintptr_t)size) {
        move_up(to, from, size);
        return;
    }
    int32_t done = 0;
    if (size >= 16) {
        for (; !nn8_is_aligned(to); size--) {
            *to++ = *from++;
        }
    }
    if (nn8_is_aligned(to) && nn8_is_aligned(from)) {
        if (size >= 16) {
            nn8_move_blocks((nn8_word *)to, (const nn8_word *)from, size >> 4);
        }
        for (done = size & -16; done + 4 <= size; done += 4) {
            *(nn8_word *)(to + done) = *(const nn8_word *)(from + done);
        }
    } else if (size >= 16) {
        done = move_shifted((nn8_word *)to, from, size);
    }
    for (; done < size; done++) {
        to[done] = from[done];
    }
}

void nn8_move_lines(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step, int32_t size,
                    int32_t lines) {
    int in_words = nn8_is_aligned(to) && nn8_is_aligned(from) && !((to_step | from_step | size) & 3);
    if (size <= NN8_SHORT_LINE && (size <= 4 || !in_words)) {
        nn8_move_short_lines(to, to_step, from, from_step, size, lines);
        return;
    }
    for (;; to += to_step, from += from_step) {
        if (size >= 48 || !in_words) {
            nn8_move(to, from, size);
        } else {
            for (int32_t i = size - 4; i >= 0; i -= 4) {
                *(nn8_word *)(to + i) = *(const nn8_word *)(from + i);
            }
        }
        if (!--lines) {
            return;
        }
    }
}

void nn8_fill(void *target, int32_t byte, int32_t size) {
    uint8_t *to = target;
    for (; size && !nn8_is_aligned(to + size); size--) {
        to[size - 1] = (uint8_t)byte;
    }
    for (uint32_t word = (byte & 255) * 0x01010101u; size >= 4; size -= 4) {
        *(nn8_word *)(to + size - 4) = word;
    }
    while (size--) {
        to[size] = (uint8_t)byte;
    }
}

int nn8_same(const void *one, const void *other, int32_t size) {
    const uint8_t *a = one, *b = other;
    int32_t done = 0;
    if (nn8_is_aligned(a) && nn8_is_aligned(b)) {
        while (done + 4 <= size && *(const nn8_word *)(a + done) == *(const nn8_word *)(b + done)) {
            done += 4;
        }
    }
    while (done < size && a[done] == b[done]) {
        done++;
    }
    return done == size;
}

void nn8_move_step(const void *record, const nn8_part *part) {
    (void)record;
    nn8_move(part->result + part->first, part->source + part->first, part->last - part->first);
}

static NN8_NOINLINE void copy_scattered(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step,
                                        int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        to[i * to_step] = from[i * from_step];
    }
}

void nn8_copy(const void *record, const nn8_part *part) {
    const nn8_copy_step *step = record;
    for (int32_t i = part->first; i < part->last; i++) {
        for (int32_t j = 0; j < step->count1; j++) {
            const int8_t *from = part->source + (i * step->source0 + j * step->source1);
            int8_t *to = part->result + (i * step->result0 + j * step->result1);
            if (step->source3 == 1 && step->result3 == 1) {
                nn8_move_lines(to, step->result2, from, step->source2, step->count3, step->count2);
                continue;
            }
            for (int32_t k = 0; k < step->count2; k++) {
                if (step->source3 == 0 && step->result3 == 1) {
                    nn8_fill(to + k * step->result2, from[k * step->source2], step->count3);
                } else {
                    copy_scattered(to + k * step->result2, step->result3, from + k * step->source2,
                                   step->source3, step->count3);
                }
            }
        }
    }
}

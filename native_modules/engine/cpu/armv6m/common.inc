// The Cortex-M0+ makes two products with one multiply. With X = x1 + (x0 << 16) and
// W = w0 + (w1 << 16), the top half of X * W is x0 * w0 + x1 * w1, less one if bit 15 is set.
// That bit is the carry after shifting, so `muls; asrs #16; adcs` adds both products exactly.
//
// A quad becomes two such words: one from bytes 0 and 2, then one from bytes 1 and 3. Panels hold
// the X form. Stored weights take the W form with two masks and two subtractions.

    .syntax unified
    .thumb
    .text

#define BYTE_MASK 0x00ff00ff
#define BYTE_BIAS 0x00800080

.macro FUNCTION name
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
.endm

.macro SAVE_ALL
    push {r4-r7, lr}
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    push {r4-r7}
.endm

.macro RESTORE_ALL_AND_RETURN
    pop {r4-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    pop {r4-r7, pc}
.endm

// `adds` and `subs` of a distance between labels, as bytes: Clang takes no such immediate.
.macro ADD_DISTANCE register_number, from, to
    .byte \to - \from, 0x30 + \register_number
.endm

.macro SUBTRACT_DISTANCE register_number, from, to
    .byte \to - \from, 0x38 + \register_number
.endm

.macro PAIR_PRODUCT sum, pair, other
    muls \pair, \other
    asrs \pair, #16
    adcs \sum, \pair
.endm

// Split four bytes, each its value plus 128, into two pairs.
.macro SPLIT even, odd, word, mask, bias
    lsrs \odd, \word, #8
    .ifnc \even, \word
    movs \even, \word
    .endif
    ands \even, \mask
    ands \odd, \mask
    subs \even, \bias
    subs \odd, \bias
.endm

// Eight products a step: the group of lanes at r1 times a vector on the stack, into r4-r7. The
// vector's first word is the highest, so a shorter one is done by jumping in part way.
#define GROUP_QUAD_BYTES 60
.macro GROUP_PRODUCTS quads
    .set at, 8 * \quads
    .rept 2 * \quads
    .set at, at - 4
    ldr r0, [sp, #at]
    ldm r1!, {r2, r3}
    PAIR_PRODUCT r4, r2, r0
    PAIR_PRODUCT r5, r3, r0
    ldm r1!, {r2, r3}
    PAIR_PRODUCT r6, r2, r0
    PAIR_PRODUCT r7, r3, r0
    .endr
.endm

.macro START_GROUP entry
    movs r4, #0
    movs r5, #0
    movs r6, #0
    movs r7, #0
    mov pc, \entry
.endm

// The Fourier transform's loops for the Cortex-M0+, where the compiler runs out of registers and
// takes half as long again. spectrum.c has them in C. Points and twiddles must be word aligned.

    .file "transform_armv6m.S" // The .mpy linker needs a symbol, even on other CPUs.

#ifdef __ARM_ARCH_6M__

    .syntax unified
    .thumb
    .text

point    .req r0
twiddle  .req r1
factor   .req r2  // Q15: a quarter or a half.
rounding .req r8  // 16384
apart    .req r9  // Bytes between a butterfly's points.

// On kws_butterflies's stack.
    .equ END, 0            // One past the last point.
    .equ LAST, 4           // Where the first points end.
    .equ TWIDDLE_STEP, 8

.macro round value
    add \value, rounding
    asrs \value, \value, #15
.endm

.macro enter name
    .global \name
    .type \name, %function
    .thumb_func
\name:
    push {r4-r7, lr}
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    push {r4-r7}
    movs r4, #128
    lsls r5, r4, #7
    mov rounding, r5
.endm

.macro leave name
    pop {r4-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    pop {r4-r7, pc}
    .size \name, . - \name
.endm

.macro scale real, imaginary
    muls \real, factor
    muls \imaginary, factor
    round \real
    round \imaginary
.endm

.macro load_scaled real, imaginary
    ldr \imaginary, [point]
    sxth \real, \imaginary
    asrs \imaginary, \imaginary, #16
    scale \real, \imaginary
.endm

// r5, r6 = r3, r4 times the twiddle in r6, before rounding.
.macro rotate
    sxth r5, r6
    asrs r6, r6, #16
    movs r7, r6
    muls r7, r4
    muls r4, r5
    muls r5, r3
    muls r6, r3
    subs r5, r5, r7
    adds r6, r6, r4
.endm

// r5, r6 = a quarter of the next point, times a twiddle.
.macro load_rotated index
    add point, apart
    load_scaled r3, r4
    ldr r6, [twiddle, #4 * \index]
    rotate
    round r5
    round r6
.endm

// Windows a sample, stores it, and adds the bits of its magnitude to r7.
.macro apply_one value, at
    ldrh r5, [r1, #\at]
    muls \value, r5
    asrs \value, r2
    strh \value, [r3, #\at]
    asrs r5, \value, #31
    eors \value, r5
    subs \value, \value, r5
    orrs r7, \value
.endm

// Stores u + v and u - v at these offsets from r1.
.macro store_both u, v, sum_at, less_at
    adds r7, \u, \v
    strh r7, [r1, #\sum_at]
    subs r7, \u, \v
    strh r7, [r1, #\less_at]
.endm

enter kws_apply_window
    movs r4, #240
    lsls r4, r4, #2
    adds r4, r0, r4
    mov r9, r4            // Where the samples end.
    movs r7, #0
1:  .irp at, 0, 4, 8, 12
    ldm r0!, {r6}
    sxth r4, r6
    asrs r6, r6, #16
    apply_one r4, \at
    apply_one r6, \at + 2
    .endr
    adds r1, #16
    adds r3, #16
    cmp r0, r9
    bne 1b
    movs r0, r7
leave kws_apply_window

enter kws_first_stage
    lsls r4, r4, #1
    mov apart, r4
    mov r12, point        // The first pair.
    movs r7, #0           // Counts butterflies, in fours.

1:  mov lr, r7
    movs r3, #48          // Reverse its three digits.
    ands r3, r7
    lsrs r4, r7, #6
    lsls r4, r4, #2
    lsls r7, r7, #28
    lsrs r7, r7, #24
    adds point, r3, r4
    adds point, point, r7
    add point, r12
    load_scaled r3, r4    // a
    add point, apart
    load_scaled r5, r6    // b
    mov r10, r5
    mov r11, r6
    add point, apart
    load_scaled r5, r6    // c
    add point, apart
    ldr point, [point]
    sxth r7, point
    asrs r0, r0, #16
    scale r7, r0          // d
    adds r3, r3, r5       // a + c
    adds r4, r4, r6
    lsls r5, r5, #1
    lsls r6, r6, #1
    subs r5, r3, r5       // a - c
    subs r6, r4, r6
    add r10, r7           // b + d
    add r11, r0
    lsls r7, r7, #1
    lsls r0, r0, #1
    push {r7}
    mov r7, r11
    subs r0, r7, r0
    store_both r5, r0, 4, 12
    pop {r0}
    mov r5, r10
    subs r0, r0, r5
    store_both r6, r0, 6, 14
    store_both r3, r5, 0, 8
    mov r5, r11
    store_both r4, r5, 2, 10
    adds r1, #16
    mov r7, lr
    adds r7, #4
    cmp r7, #252
    bls 1b
leave kws_first_stage

enter kws_split
    mov r9, r1            // The twiddles.
    subs factor, r5, #1
    lsls r4, r4, #3
    adds r1, point, r4    // Walks down from the last point, as `point` walks up from the second.
    subs r1, #4
    adds point, #4

1:  load_scaled r3, r4
    ldr r6, [r1]
    sxth r5, r6
    lsrs r6, r6, #16
    negs r6, r6
    sxth r6, r6
    scale r5, r6
    adds r7, r3, r5
    mov r10, r7
    adds r7, r4, r6
    mov r11, r7
    subs r3, r3, r5
    subs r4, r4, r6
    mov r7, r9
    ldm r7!, {r6}
    mov r9, r7
    rotate
    .irp value, r5, r6    // Round, and wrap to 16 bits.
    add \value, rounding
    lsls \value, \value, #1
    asrs \value, \value, #16
    .endr
    mov r3, r10
    mov r4, r11
    adds r7, r3, r5
    subs r3, r3, r5
    adds r5, r4, r6
    subs r4, r6, r4
    .irp value, r3, r4, r5, r7
    asrs \value, \value, #1
    muls \value, \value
    .endr
    adds r7, r7, r5
    adds r3, r3, r4
    stm point!, {r7}
    str r3, [r1]
    subs r1, #4
    cmp point, r1
    bls 1b
leave kws_split

enter kws_butterflies
    lsls r1, r1, #2
    mov apart, r1
    lsls r4, r4, #3
    adds r4, point, r4
    adds r5, point, r1
    movs r6, #12
    muls r6, r2
    push {r4-r6}
    movs twiddle, r3
    movs factor, #1
    lsls factor, factor, #13
    subs factor, #1

1:  load_scaled r3, r4
    mov r10, r3           // a
    mov r11, r4
    load_rotated 0
    mov r12, r5           // b
    mov lr, r6
    load_rotated 1        // c
    mov r3, r10
    mov r4, r11
    add r10, r5           // a + c
    add r11, r6
    subs r3, r3, r5       // a - c waits in c's place; only 16 bits of anything matter from here.
    subs r4, r4, r6
    strh r3, [point, #0]
    strh r4, [point, #2]
    load_rotated 2        // d
    mov r3, lr
    mov r4, r12
    add r12, r5           // b + d
    add lr, r6
    subs r3, r3, r6       // (b - d) * -i
    subs r4, r5, r4

    mov r7, apart
    subs r7, point, r7
    ldr r5, [r7]
    lsrs r6, r5, #16
    subs r5, r5, r3
    subs r6, r6, r4
    strh r5, [point, #0]  // The fourth result.
    strh r6, [point, #2]
    adds r5, r5, r3
    adds r6, r6, r4
    adds r5, r5, r3
    adds r6, r6, r4
    mov r3, apart
    subs r3, r7, r3
    strh r5, [r3, #0]     // The second.
    strh r6, [r3, #2]

    mov r5, r10
    mov r4, r12
    subs r6, r5, r4
    strh r6, [r7, #0]     // The third,
    mov r6, apart
    subs r3, r3, r6
    adds r5, r5, r4
    strh r5, [r3, #0]     // and the first.
    mov r5, r11
    mov r4, lr
    subs r6, r5, r4
    strh r6, [r7, #2]
    adds r5, r5, r4
    strh r5, [r3, #2]

    add point, apart
    ldr r3, [sp, #END]
    cmp point, r3
    bhs 2f
    b 1b

2:  ldr r3, [sp, #TWIDDLE_STEP]
    adds twiddle, twiddle, r3
    movs r3, #255         // Back by 256 points, and on by one.
    lsls r3, r3, #2
    subs point, point, r3
    ldr r3, [sp, #LAST]
    cmp point, r3
    beq 3f
    b 1b

3:  add sp, #12
leave kws_butterflies

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif

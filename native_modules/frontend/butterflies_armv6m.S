// kws_butterflies for the Cortex-M0+, where the compiler runs out of registers and takes 245
// cycles a butterfly. Points and twiddles must be word aligned.

    .file "butterflies_armv6m.S" // The .mpy linker needs a symbol, even on other CPUs.

#ifdef __ARM_ARCH_6M__

    .syntax unified
    .thumb
    .text

point    .req r0
twiddle  .req r1
quarter  .req r2  // 8191
rounding .req r8  // 16384
apart    .req r9  // Bytes between a butterfly's points.

// On the stack.
    .equ END, 0            // One past the last point.
    .equ LAST, 4           // Where the first points end.
    .equ TWIDDLE_STEP, 8

.macro round value
    add \value, rounding
    asrs \value, \value, #15
.endm

// r3, r4 = a quarter of the point.
.macro load_quarter
    ldr r4, [point]
    sxth r3, r4
    asrs r4, r4, #16
    muls r3, quarter
    muls r4, quarter
    round r3
    round r4
.endm

// r5, r6 = a quarter of the next point, times a twiddle.
.macro load_rotated index
    add point, apart
    load_quarter
    ldr r6, [twiddle, #4 * \index]
    sxth r5, r6
    asrs r6, r6, #16
    movs r7, r6
    muls r7, r4
    muls r4, r5
    muls r5, r3
    muls r6, r3
    subs r5, r5, r7
    adds r6, r6, r4
    round r5
    round r6
.endm

    .global kws_butterflies
    .type kws_butterflies, %function
    .thumb_func
kws_butterflies:
    push {r4-r7, lr}
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    push {r4-r7}
    lsls r1, r1, #2
    mov apart, r1
    movs r4, #128
    lsls r5, r4, #7
    mov rounding, r5
    lsls r4, r4, #3
    adds r4, point, r4
    adds r5, point, r1
    movs r6, #12
    muls r6, r2
    push {r4-r6}
    movs twiddle, r3
    movs quarter, #1
    lsls quarter, quarter, #13
    subs quarter, #1

1:  load_quarter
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
    pop {r4-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    pop {r4-r7, pc}
    .size kws_butterflies, . - kws_butterflies

#endif

#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif

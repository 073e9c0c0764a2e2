// nn8_requantize for the Cortex-M0+, which has no long multiply.
//
// With the multiplier M in halves and a right shift s, TFLM's two roundings of a small positive
// sum a come to (a * M.high + (a * M.low >> 16) + 2^14 + 2^(14 + s)) >> (15 + s). "Small" is under
// 2^16, and under (high - zero point) << s, so that it needs no clamp either.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

// r0 the end of the run's sums, r5 counts up to zero, r1 result, r11 its step, r7 bias, r4 M.high,
// r12 M.low, r8 the rounding, r6 15 + s, r9 the bound of small, r10 the zero point, lr the scale.

// The frame.
#define ZERO_POINT 0
#define LOW 4                   // Less the zero point, as HIGH is.
#define HIGH 8
#define ROOM_ABOVE 12           // HIGH and -LOW, or zeros if the zero point is not between them.
#define ROOM_BELOW 16
#define SMALL_BELOW 20          // The bound of small for negative sums.
#define FIRST_INDEX 24
#define RUNS 28
#define SUMS_STEP 32
#define RESULT_STEP 36          // From the end of a run.
#define BIAS 40
#define BIAS_STEP 44
#define SCALE_STEP 48
#define FRAME 52

.macro STORE_AND_REPEAT loop
    strb r2, [r1]
    add r1, r11
    adds r5, #4
    bne \loop
    b run_done
.endm

.macro SMALL_POSITIVE loop, negative, large
\loop:
    ldr r2, [r0, r5]
    adds r2, r7
    bmi \negative
    cmp r2, r9
    bhs \large
    mov r3, r12
    muls r3, r2
    lsrs r3, #16
    muls r2, r4
    adds r2, r3
    add r2, r8
    lsrs r2, r6
    add r2, r10
    STORE_AND_REPEAT \loop
.endm

// The bound of small, from the room in r3 and s in r6.
.macro SMALL_BOUND
    lsls r3, r6
    lsrs r2, r3, #16
    beq 1f
    movs r3, #1
    lsls r3, #16
1:
.endm

// Any sum in r2 and any shift in r6: four multiplies on the sum's size. Uses r0, r3 and r7.
.macro SCALE_ANY limits
    negs r6, r6
    bpl 1f
    negs r6, r6
    lsls r2, r6
    movs r6, #0
1:  asrs r7, r2, #31
    eors r2, r7
    subs r2, r7
    lsrs r0, r2, #16
    uxth r2, r2
    mov r3, r12
    muls r3, r2
    muls r2, r4
    adds r3, r7                 // Less one if negative, which may borrow from the next column.
    bcs 2f
    adds r2, r7
    lsrs r3, #16
    bics r3, r7
    b 3f
2:  lsrs r3, #16
3:  adds r2, r3
    mov r3, r12
    muls r3, r0
    adds r2, r3
    movs r3, #1
    lsls r3, #14
    adds r2, r3
    lsrs r2, #15
    muls r0, r4
    movs r3, #0
    adds r2, r0
    adds r2, r0                 // Clears the carry, in case s is zero.
    lsrs r2, r6
    adcs r2, r3
    eors r2, r7
    subs r2, r7
    ldr r3, [sp, #\limits + 4]
    cmp r2, r3
    bgt 4f
    ldr r3, [sp, #\limits]
    cmp r2, r3
    bge 5f
4:  movs r2, r3
5:
.endm

// One sum a run, as after a dense layer, where preparing for small sums would not pay.
// r0 sums, r1 result, r7 bias, r5 scale, and their steps in r8, r9, lr and r11. r12 is LOW.
// On the stack are LOW, HIGH and the result's end.
each_alone:
    adds r0, #16
    ldm r0!, {r1-r7}            // runs, sums' and result's run steps, bias, scale, and their steps
    mov r8, r2
    mov r9, r3
    mov lr, r6
    mov r11, r7
    movs r7, r4
    muls r3, r1
    ldm r0, {r0-r2}             // zero point, low, high
    mov r10, r0
    subs r4, r1, r0
    subs r6, r2, r0
    mov r0, r12
    mov r12, r4
    ldm r0, {r0, r1}
    adds r3, r1
    push {r3}
    push {r4, r6}
alone:
    ldr r2, [r0]
    ldr r3, [r7]
    ldr r6, [r5, #4]
    adds r2, r3
    negs r3, r6
    ble any_alone               // A left shift may wrap the sum round.
    asrs r4, r2, #16
    bne negative_or_large
    ldrh r6, [r5]
    muls r6, r2
    lsrs r6, #16
    ldrh r4, [r5, #2]
    muls r2, r4
    adds r2, r6
    movs r4, #0
    lsrs r2, #15
    adcs r2, r4
    lsrs r2, r3
    adcs r2, r4
    ldr r3, [sp, #4]
    cmp r2, r3
    bgt 6f
    cmp r2, r12
    bge store_alone
    mov r3, r12
6:  movs r2, r3
store_alone:
    add r2, r10
    strb r2, [r1]
    add r0, r8
    add r1, r9
    add r7, lr
    add r5, r11
    ldr r3, [sp, #8]
    cmp r1, r3
    bne alone
    add sp, #12
    RESTORE_ALL_AND_RETURN

negative_or_large:
    bpl any_alone
    mov r3, r12
    cmp r3, #0
    bge 6b                      // Under a ReLU.
any_alone:
    push {r0, r7}
    ldrh r3, [r5]
    mov r12, r3
    ldrh r4, [r5, #2]
    SCALE_ANY 8
    pop {r0, r7}
    ldr r3, [sp]
    mov r12, r3
    b store_alone

to_each_alone:
    b each_alone

FUNCTION nn8_requantize
    SAVE_ALL
    mov r12, r0
    ldr r1, [r0, #8]
    cmp r1, #1
    beq to_each_alone
    adds r0, #16
    ldm r0!, {r1-r7}            // runs, sums' and result's run steps, bias, scale, and their steps
    mov lr, r5
    push {r1-r4, r6, r7}
    mov r7, r3
    mov r8, r4
    ldm r0, {r0-r2}             // zero point, low, high
    mov r10, r0
    subs r1, r0
    subs r2, r0
    negs r4, r1
    movs r3, r2
    orrs r3, r4
    asrs r5, r3, #31
    movs r3, r2
    bics r3, r5
    bics r4, r5
    push {r0-r6}
    mov r0, r12
    ldm r0, {r0-r3}             // sums, result, count, result step
    mov r11, r3
    muls r3, r2
    subs r7, r3
    str r7, [sp, #RESULT_STEP]
    lsls r2, #2
    adds r0, r2
    negs r2, r2
    str r2, [sp, #FIRST_INDEX]
    mov r5, r8
    b new_scale

done:
    add sp, #FRAME
    RESTORE_ALL_AND_RETURN

run_done:
    ldr r2, [sp, #RUNS]
    subs r2, #1
    beq done
    str r2, [sp, #RUNS]
    add r7, sp, #SUMS_STEP
    ldm r7, {r2, r3, r5, r7}
    adds r0, r2
    adds r1, r3
    adds r5, r7
    str r5, [sp, #BIAS]
    ldr r2, [sp, #SCALE_STEP]
    cmp r2, #0
    beq same_scale
    add lr, r2
new_scale:
    ldr r7, [r5]
    ldr r5, [sp, #FIRST_INDEX]
    mov r6, lr
    ldm r6, {r4, r6}
    uxth r3, r4
    mov r12, r3
    lsrs r4, #16
    negs r6, r6
    cmp r6, #16
    bhi unusual_shift
    movs r2, #1
    movs r3, #1
    lsls r3, r6
    orrs r3, r2
    lsls r3, #14
    mov r8, r3
    ldr r3, [sp, #ROOM_ABOVE]
    SMALL_BOUND
    mov r9, r3
    ldr r3, [sp, #LOW]
    cmp r3, #0
    bne has_negatives
    adds r6, #15
    SMALL_POSITIVE rectify, rectified, large_positive
rectified:
    mov r2, r10
    STORE_AND_REPEAT rectify

large_positive:
    push {r7}
    lsrs r7, r2, #16
    uxth r2, r2
    mov r3, r12
    muls r3, r2
    lsrs r3, #16
    muls r2, r4
    adds r2, r3
    mov r3, r12
    muls r3, r7
    adds r2, r3
    movs r3, r6
    subs r3, #15
    muls r7, r4
    lsrs r2, #15
    adcs r2, r7
    adds r2, r7                 // Clears the carry, in case s is zero.
    lsrs r2, r3
    movs r3, #0
    adcs r2, r3
    pop {r7}
    ldr r3, [sp, #HIGH]
    cmp r2, r3
    bls 1f
    movs r2, r3
1:  add r2, r10
    STORE_AND_REPEAT rectify

unusual_shift:                  // Nothing is small. r6 stays negative for a left shift.
    movs r3, #0
    mov r9, r3
    str r3, [sp, #SMALL_BELOW]
    cmp r6, #0
    blt either_sign
    adds r6, #15
    b choose_loop

same_scale:
    ldr r7, [r5]
    ldr r5, [sp, #FIRST_INDEX]
choose_loop:
    ldr r3, [sp, #LOW]
    asrs r2, r6, #31
    orrs r3, r2
    beq rectify
    b either_sign

has_negatives:
    mov r3, r12                 // The rounding below needs a * M.low to be above zero.
    cmp r3, #0
    beq 2f
    ldr r3, [sp, #ROOM_BELOW]
    SMALL_BOUND
2:  adds r6, #15
    str r3, [sp, #SMALL_BELOW]
    SMALL_POSITIVE either_sign, negative, large
negative:
    negs r2, r2
    ldr r3, [sp, #SMALL_BELOW]
    cmp r2, r3
    bhs large_negative
    mov r3, r12
    muls r3, r2
    subs r3, #1                 // The first rounding takes halves up, which is here towards zero.
    lsrs r3, #16
    muls r2, r4
    adds r2, r3
    add r2, r8
    lsrs r2, r6
    mov r3, r10
    subs r2, r3, r2
    STORE_AND_REPEAT either_sign

large_negative:
    negs r2, r2
large:
    push {r0, r6, r7}
    mov r6, lr
    ldr r6, [r6, #4]
    SCALE_ANY (12 + LOW)
    pop {r0, r6, r7}
    add r2, r10
    STORE_AND_REPEAT either_sign
#endif

#include "../no_exec_stack.inc"

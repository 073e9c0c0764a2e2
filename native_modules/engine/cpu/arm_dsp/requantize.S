// nn8_requantize for a Cortex-M4, M7 or M33. SMMLAR makes each of TFLM's two roundings, when the
// multiplier is at least 2^30, the right shift at least 2, and results may be any byte.

#include "../cpu.h"
#ifdef NN8_ARM_DSP

#define JOB r0
#define SUMS r1
#define RESULT r2
#define BIASES r3
#define SCALES r4
#define RUNS r5
#define STEP r6
#define BIAS r7
#define TWICE r8                // Reads as 2^32 too little, for which adding the sum makes up.
#define SHIFT r9
#define ZERO_POINT r10
#define END r11

// The frame. The skips count from a run's end, and LOW and HIGH are less the zero point.
#define COUNT 0
#define QUICK_SHIFTS 4
#define SUMS_SKIP 8
#define RESULT_SKIP 12
#define BIAS_STEP 16
#define SCALE_STEP 20
#define LOW 24
#define HIGH 28
#define FRAME 32

.macro SCALE value, signed
    add \value, BIAS
    smmlar \value, \value, TWICE, \value
    .if \signed
    add \value, \value, \value, asr #31
    .endif
    smmlar \value, \value, SHIFT, ZERO_POINT
    ssat \value, #8, \value
.endm

.macro QUICK_RUN signed
    bcc 1f
    ldr r12, [SUMS], #4
    SCALE r12, \signed
    strb r12, [RESULT]
    add RESULT, STEP
    b 2f
1:  ldm SUMS!, {r12, lr}
    SCALE r12, \signed
    SCALE lr, \signed
    strb r12, [RESULT]
    strb lr, [RESULT, STEP]
    add RESULT, RESULT, STEP, lsl #1
2:  cmp SUMS, END
    bne 1b
.endm

    .syntax unified
    .thumb
    .text
    .balign 4
    .global nn8_requantize
    .type nn8_requantize, %function
    .thumb_func
nn8_requantize:
    push {r4-r11, lr}
    add r1, JOB, #20
    ldm r1, {r1-r4, r7, r8, r10-r12}    // From the run steps on.
    sub r11, ZERO_POINT
    sub r12, ZERO_POINT
    ldrd r5, STEP, [JOB, #8]
    sub r1, r1, r5, lsl #2
    mls r2, r5, STEP, r2
    push {r1, r2, r7, r8, r11, r12}
    sub r12, r11
    cmp r12, #255
    ite eq
    moveq r12, #30
    movne r12, #0
    push {r5, r12}
    ldr RUNS, [JOB, #16]
    ldm JOB, {SUMS, RESULT}

.Lrun:
    ldm SCALES, {TWICE, SHIFT}
    ldr BIAS, [BIASES]
    ldrd r0, lr, [sp, #COUNT]
    add END, SUMS, r0, lsl #2
    lsls TWICE, #1
    bpl .Lany_scale
    add r12, SHIFT, #31
    cmp r12, lr
    bhs .Lany_scale
    movs SHIFT, #2
    lsl SHIFT, r12
    cmn ZERO_POINT, #128
    bne .Leither_sign
    lsrs r0, #1
    QUICK_RUN 0
.Lrun_done:
    subs RUNS, #1
    beq .Ldone
    add r0, sp, #SUMS_SKIP
    ldm r0, {r0, r7, r12, lr}
    add SUMS, r0
    add RESULT, r7
    add BIASES, r12
    add SCALES, lr
    b .Lrun
.Ldone:
    add sp, #FRAME
    pop {r4-r11, pc}

.Leither_sign:
    lsrs r0, #1
    QUICK_RUN 1
    b .Lrun_done

.Lany_scale:
    ldr TWICE, [SCALES]
    negs SHIFT, SHIFT           // Now the right shift.
1:  ldm SUMS!, {r0}
    add r0, BIAS
    rsbs r12, SHIFT, #0
    it gt
    lslgt r0, r12
    smull r12, r0, r0, TWICE
    lsls r12, #1
    adc r0, r0, r0
    add r0, r0, r12, lsr #31
    cmp SHIFT, #0
    ble 2f
    add r0, r0, r0, asr #31
    asrs r0, SHIFT
    adc r0, #0
2:  ldrd r12, lr, [sp, #LOW]
    cmp r0, r12
    it lt
    movlt r0, r12
    cmp r0, lr
    it gt
    movgt r0, lr
    add r0, ZERO_POINT
    strb r0, [RESULT]
    add RESULT, STEP
    cmp SUMS, END
    bne 1b
    b .Lrun_done
#endif

#include "../no_exec_stack.inc"

// nn8_tile and the heart of nn8_dense for a Cortex-M4, M7 or M33. They need every register.

#include "../cpu.h"
#ifdef NN8_ARM_DSP

    .syntax unified
    .thumb
    .text

.macro FUNCTION name
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
.endm

// r0 the group's words, r1 the staged rows, r2-r3 two lanes, r12 and lr the two vectors, whose sums
// are r4-r7 and r8-r11.
.macro HALF_QUAD
    ldrd r12, lr, [r1], #8
    ldm r0!, {r2, r3}
    smlad r4, r2, r12, r4
    smlad r8, r2, lr, r8
    smlad r5, r3, r12, r5
    smlad r9, r3, lr, r9
    ldm r0!, {r2, r3}
    smlad r6, r2, r12, r6
    smlad r10, r2, lr, r10
    smlad r7, r3, r12, r7
    smlad r11, r3, lr, r11
.endm

.macro STORE_APART first, second, third, fourth
    str \first, [r12]
    str \second, [r12, r2]
    str \third, [r12, r2, lsl #1]
    add r12, r2
    str \fourth, [r12, r2, lsl #1]
.endm

// The frame. The job's first four words lie in order, from SUMS.
#define SUMS 0
#define LANE_STEP 4
#define VECTOR_STEP 8
#define ADD 12
#define END 16
#define GROUP_SKIP 20
#define GROUPS 24
#define STAGED 28
#define QUADS 32
#define FRAME 36

FUNCTION nn8_tile
    push {r4-r11, lr}
    ldm r0, {r2-r10}
    mov r0, r6
    mov r1, r9
    add r6, r9, r10, lsl #4
    sub r7, r7, r10, lsl #5
    push {r2-r10}
    mov r3, r10

.Lgroup:                        // r3 the quads.
    movs r4, #0
    movs r5, #0
    umull r6, r7, r4, r4
    umull r8, r9, r4, r4
    umull r10, r11, r4, r4
    lsls r3, #31
    bmi .Lone_quad
.Ltwo_quads:
    HALF_QUAD
    HALF_QUAD
.Lone_quad:
    HALF_QUAD
    HALF_QUAD
    ldr r2, [sp, #END]
    cmp r1, r2
    bne .Ltwo_quads

    ldm sp, {r1-r3, lr}
    add r12, r1, r2, lsl #2
    str r12, [sp, #SUMS]
    add lr, r2
    cmp lr, #4
    bne .Lunusual
.Ladjacent:
    stm r1, {r4-r7}
    add r1, r3
    stm r1, {r8-r11}
.Lstored:
    ldrd r4, r5, [sp, #GROUP_SKIP]
    ldrd r1, r3, [sp, #STAGED]
    add r0, r4
    subs r5, #1
    str r5, [sp, #GROUPS]
    bne .Lgroup
    add sp, #FRAME
    pop {r4-r11, pc}

.Lunusual:
    cmp lr, r2
    beq .Lapart
    ldrd r12, lr, [r1]
    add r4, r12
    add r5, lr
    ldrd r12, lr, [r1, #8]
    add r6, r12
    add r7, lr
    adds r2, r1, r3
    ldrd r12, lr, [r2]
    add r8, r12
    add r9, lr
    ldrd r12, lr, [r2, #8]
    add r10, r12
    add r11, lr
    b .Ladjacent
.Lapart:
    mov r12, r1
    STORE_APART r4, r5, r6, r7
    add r12, r1, r3
    STORE_APART r8, r9, r10, r11
    b .Lstored

// Add a quad of stored weights, less 128 each, times two words of input. lr holds -128 twice.
.macro DENSE_QUAD sum, weights, even, odd
    uxtab16 r12, lr, \weights
    uxtab16 \weights, lr, \weights, ror #8
    smlad \sum, r12, \even, \sum
    smlad \sum, \weights, \odd, \sum
.endm

.macro DENSE_TWO_QUADS
    ldm r4!, {r8-r11}
    ldm r2!, {r6, r7}
    DENSE_QUAD r0, r6, r8, r9
    DENSE_QUAD r0, r7, r10, r11
    ldm r3!, {r6, r7}
    DENSE_QUAD r1, r6, r8, r9
    DENSE_QUAD r1, r7, r10, r11
.endm

// r0 the job, r1 its input, widened. Channels go in pairs, and an odd one is paired with itself.
#define INPUT 0
#define INPUT_END 4
#define NEXT_SUMS 8
#define DENSE_FRAME 36
FUNCTION nn8_dense_widened
    push {r4-r11, lr}
    ldm r0, {r2-r9}             // sums, input, quads, weights, their step, channels, starts, their step
    add r3, r1, r4, lsl #3
    push {r2, r4-r9}
    push {r1, r3}
    mov lr, #0xff80
    movt lr, #0xff80
    add r12, sp, #NEXT_SUMS
    ldm r12, {r4-r10}
.Lpair:                         // r4 sums, r5 quads, r6 weights, r7 step, r8 channels, r9 starts, r10 step
    mov r2, r6
    mov r3, r6
    ldr r0, [r9]
    subs r8, #2
    itt ge
    addge r3, r7
    ldrge r1, [r9, r10]
    add r6, r6, r7, lsl #1
    add r9, r9, r10, lsl #1
    stm r12, {r4-r9}
    lsls r12, r5, #31           // The carry is bit 1 of the quads, and the sign is bit 0.
    ldrd r4, r5, [sp, #INPUT]
    bpl 1f
    ldm r4!, {r8, r9}
    ldm r2!, {r6}
    ldm r3!, {r7}
    DENSE_QUAD r0, r6, r8, r9
    DENSE_QUAD r1, r7, r8, r9
    teq r4, r5
    beq 4f
1:  bcs 3f
2:  DENSE_TWO_QUADS
3:  DENSE_TWO_QUADS
    cmp r4, r5
    bne 2b
4:  add r12, sp, #NEXT_SUMS
    ldm r12, {r4-r10}
    cmp r8, #0
    ite ge
    stmge r4!, {r0, r1}
    strlt r0, [r4]
    bgt .Lpair
    add sp, #DENSE_FRAME
    pop {r4-r11, pc}
#endif

#include "../no_exec_stack.inc"

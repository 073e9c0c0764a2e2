// nn8_dense for the Cortex-M0+. The input is widened onto the stack, and weights as they are read.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

#define INPUT_BYTES (8 * NN8_DENSE_QUADS)
#define SUMS_END INPUT_BYTES
#define EVEN_ENTRY (INPUT_BYTES + 4)
#define FRAME (INPUT_BYTES + 8)
#define TWO_QUADS_BYTES 50

// r0 the sum, r1 weights, r2 input, r3 the mask, r7 the next input pair, r12 minus the bias.
// r8 sums, r9 starts, r10 their step, r11 entry, lr from a channel's last weight to the next's first.

.macro WEIGHT_PRODUCT weights, input
    ands \weights, r3
    add \weights, r12
    PAIR_PRODUCT r0, \weights, \input
.endm

    .rept NN8_DENSE_QUADS / 2
    ldm r1!, {r4, r5}
    lsrs r6, r4, #8
    WEIGHT_PRODUCT r4, r7
    ldm r2!, {r4, r7}
    WEIGHT_PRODUCT r6, r4
    lsrs r6, r5, #8
    WEIGHT_PRODUCT r5, r7
    ldm r2!, {r4, r7}
    WEIGHT_PRODUCT r6, r4
    .endr
products_end:
    mov r4, r8
    stm r4!, {r0}
    ldr r5, [sp, #SUMS_END]
    cmp r4, r5
    beq done
    mov r8, r4
    add r1, lr
channel:
    mov r4, r9
    ldr r0, [r4]
    add r9, r10
    mov r2, sp
    ldm r2!, {r7}
    mov pc, r11
done:
    add sp, #FRAME
    RESTORE_ALL_AND_RETURN

odd_quad:
    ldm r1!, {r5}
    lsrs r6, r5, #8
    WEIGHT_PRODUCT r5, r7
    ldm r2!, {r4, r7}
    WEIGHT_PRODUCT r6, r4
    ldr r4, [sp, #EVEN_ENTRY]
    mov pc, r4

.macro WIDEN_QUAD word, even, odd
    eors \word, r2
    rev \odd, \word
    lsrs \even, \odd, #8
    ands \even, r3
    ands \odd, r3
    add \even, r12
    add \odd, r12
.endm

FUNCTION nn8_dense
    SAVE_ALL
    sub sp, #FRAME
    ldm r0, {r0-r7}             // sums, input, quads, weights, their step, channels, starts, step
    mov r8, r0
    mov r9, r6
    mov r10, r7
    lsls r5, #2
    adds r5, r0
    str r5, [sp, #SUMS_END]
    lsls r7, r2, #2
    subs r4, r7
    mov lr, r4
    lsrs r4, r2, #1
    movs r5, #TWO_QUADS_BYTES
    muls r4, r5
    mov r6, pc
1:  SUBTRACT_DISTANCE 6, products_end, 1b+2
    subs r4, r6, r4
    str r4, [sp, #EVEN_ENTRY]
    lsrs r2, #1
    bcc 2f
    movs r4, r6
    ADD_DISTANCE 4, products_end, odd_quad
2:  push {r3, r4}
    adds r7, r1
    mov r11, r7
    ldr r3, =-BYTE_BIAS
    mov r12, r3
    add r0, sp, #8
    lsls r7, r2, #3
    adds r7, r1
    ldr r2, =0x80808080
    ldr r3, =BYTE_MASK
    cmp r7, r11
    beq 3f
    ldm r1!, {r5}
    WIDEN_QUAD r5, r4, r5
    stm r0!, {r4, r5}
    b 4f
3:  ldm r1!, {r5, r7}
    WIDEN_QUAD r5, r4, r5
    WIDEN_QUAD r7, r6, r7
    stm r0!, {r4-r7}
4:  cmp r1, r11
    bne 3b
    pop {r1, r4}
    mov r11, r4
    b channel
    .ltorg
#endif

#include "../no_exec_stack.inc"

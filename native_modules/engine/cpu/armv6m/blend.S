// nn8_blend for the Cortex-M0+.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

// r0 the index, r1 result, r2 source, r3 other, r4 and r5 their weights, r8 start, r9 low, r12 high,
// lr doubt.
FUNCTION nn8_blend
    push {r4-r7, lr}
    mov r2, r8
    mov r3, r9
    push {r1-r3}
    ldr r1, [r0, #32]
    mov lr, r1
    ldr r1, [r0, #28]
    mov r12, r1
    ldm r0!, {r1-r7}
    mov r8, r6
    mov r9, r7
    pop {r0}
    subs r0, #1
element:
    ldrsb r6, [r2, r0]
    ldrsb r7, [r3, r0]
    muls r6, r4
    muls r7, r5
    adds r6, r7
    add r6, r8
    uxth r7, r6
    cmp r7, lr
    blo done
    asrs r6, #16
    cmp r6, r9
    blt too_low
    cmp r6, r12
    bgt too_high
store:
    strb r6, [r1, r0]
    subs r0, #1
    bpl element
done:
    pop {r2, r3}
    mov r8, r2
    mov r9, r3
    pop {r4-r7, pc}
too_low:
    mov r6, r9
    b store
too_high:
    mov r6, r12
    b store
#endif

#include "../no_exec_stack.inc"

// nn8_widen for the Cortex-M0+.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

.macro WIDEN_QUAD at
    ldm r1!, {r6}
    eors r6, r5
    rev r6, r6
    SPLIT r6, r7, r6, r3, r4
    str r7, [r0, #\at]
    str r6, [r0, #\at + 16]
.endm

// r0 lane, r1 from, r2 quads, r3 lines, and the line step on the stack.
FUNCTION nn8_widen
    push {r2, r3, r4-r7, lr}
    ldr r4, [sp, #28]
    lsls r2, #2
    subs r5, r4, r2
    mov lr, r5                  // From one line's end to the next one's start.
    orrs r4, r1
    str r2, [sp]
    lsls r4, #30
    bne unaligned

    mov r12, r3                 // Lines left.
    ldr r3, =BYTE_MASK
    ldr r4, =BYTE_BIAS
    ldr r5, =0x80808080
line:
    lsrs r6, r2, #3
    add r2, r1
    bcc 1f
    subs r0, #32
    b 2f
1:  WIDEN_QUAD 0
2:  WIDEN_QUAD 32
    adds r0, #64
    cmp r1, r2
    bne 1b
    add r1, lr
    ldr r2, [sp]
    mov r6, r12
    subs r6, #1
    mov r12, r6
    bne line
    pop {r2, r3, r4-r7, pc}

unaligned:
    movs r4, #1
    movs r5, #2
    movs r3, #3
1:  add r2, r1
    mov r12, r2
    movs r2, #0
2:  ldrsb r6, [r1, r2]
    ldrsb r7, [r1, r5]
    lsls r6, #16
    adds r6, r7
    str r6, [r0]
    ldrsb r6, [r1, r4]
    ldrsb r7, [r1, r3]
    lsls r6, #16
    adds r6, r7
    str r6, [r0, #16]
    adds r0, #32
    adds r1, #4
    cmp r1, r12
    bne 2b
    add r1, lr
    pop {r2, r6}
    subs r6, #1
    push {r2, r6}
    bne 1b
    pop {r2, r3, r4-r7, pc}
    .ltorg
#endif

#include "../no_exec_stack.inc"

// nn8_move_blocks and nn8_move_short_lines for the Cortex-M0+.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

FUNCTION nn8_move_blocks
    push {r4-r6, lr}
    adds r2, #1
    lsrs r2, #1
    bcc 2f
1:  ldm r1!, {r3-r6}
    stm r0!, {r3-r6}
2:  ldm r1!, {r3-r6}
    stm r0!, {r3-r6}
    subs r2, #1
    bne 1b
    pop {r4-r6, pc}

// r0 to, r1 its step, r2 from, r3 its step, and the size and lines on the stack.
FUNCTION nn8_move_short_lines
    push {r4-r6, lr}
    ldr r4, [sp, #16]
    ldr r5, [sp, #20]
    lsls r4, #2
    adr r6, line_moved
    subs r6, r4
    mov pc, r6
    .balign 4
    .set at, NN8_SHORT_LINE
    .rept NN8_SHORT_LINE
    .set at, at - 1
    ldrb r4, [r2, #at]
    strb r4, [r0, #at]
    .endr
line_moved:
    adds r0, r1
    adds r2, r3
    subs r5, #1
    beq 1f
    mov pc, r6
1:  pop {r4-r6, pc}
#endif

#include "../no_exec_stack.inc"

// nn8_move_blocks for the Cortex-M0+.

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
#endif

#include "../no_exec_stack.inc"

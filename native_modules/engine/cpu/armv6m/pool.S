// nn8_keep_largest and nn8_add_up for the Cortex-M0+.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

// r0-r3 the ends of the taps' pixels, r4 counts up to zero from r8, r5 `to`, r9 the step, r10 pixels
// left, r12 the entry into the taps. With fewer than four taps, the first ones are jumped over.

.macro START taps_end, tap_bytes
    SAVE_ALL
    ldr r7, [r0, #32]           // taps
    movs r6, #\tap_bytes
    muls r7, r6
    mov r6, pc
1:  adds r6, #\taps_end - 1b - 2
    subs r6, r7
    mov r12, r6
    ldm r0, {r0-r7}             // from, size, to, pixels, step
    mov r10, r6
    mov r9, r7
    .irp tap, 0, 1, 2, 3
    adds r\tap, r4
    .endr
    negs r4, r4
    mov r8, r4
.endm

.macro NEXT_PIXEL loop
    .irp tap, 0, 1, 2, 3
    add r\tap, r9
    .endr
    mov r4, r8
    mov r6, r10
    subs r6, #1
    mov r10, r6
    bne \loop
.endm

FUNCTION nn8_keep_largest
    START largest_end, 8
largest_pixel:
    mov r6, r8
    subs r5, r6
    ldrsb r6, [r5, r4]
    mov pc, r12
    .irp tap, 3, 2, 1, 0
    ldrsb r7, [r\tap, r4]
    cmp r6, r7
    bge 1f
    movs r6, r7
1:
    .endr
largest_end:
    strb r6, [r5, r4]
    adds r4, #1
    beq 2f
    ldrsb r6, [r5, r4]
    mov pc, r12
2:  NEXT_PIXEL largest_pixel
done:
    RESTORE_ALL_AND_RETURN

FUNCTION nn8_add_up
    START sum_end, 4
sum_pixel:
    ldr r6, [r5]
    mov pc, r12
    .irp tap, 3, 2, 1, 0
    ldrsb r7, [r\tap, r4]
    adds r6, r7
    .endr
sum_end:
    stm r5!, {r6}
    adds r4, #1
    beq 2f
    ldr r6, [r5]
    mov pc, r12
2:  NEXT_PIXEL sum_pixel
    b done
#endif

#include "../no_exec_stack.inc"

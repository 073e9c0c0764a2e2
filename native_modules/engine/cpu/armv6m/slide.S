// nn8_slide for the Cortex-M0+. The column is widened onto the stack, and windows are done from
// the last to the first, so that raising the stack pointer slides the window.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

#include "../../layout.h"

// r8 the group's first sum, r9 from one lane's sums to the next's, r10 entry into the products,
// r11 the panel's end, lr from one window to the next. r12 points to three words: the panel, the
// step from one window's last group to the first of the window before, and where that ends.

    GROUP_PRODUCTS (NN8_MOST_NARROW_DEPTH / 4)
products_end:
    mov r0, r8
    mov r2, r9
    lsls r3, r2, #1
    str r4, [r0]
    str r5, [r0, r2]
    adds r0, r3
    str r6, [r0]
    str r7, [r0, r2]
    adds r0, r3
    cmp r1, r11
    beq window_done
    mov r8, r0
    START_GROUP r10
window_done:
    mov r3, r12
    ldm r3, {r1, r2, r3}
    adds r0, r2
    cmp r0, r3
    beq done
    add sp, lr
    mov r8, r0
    START_GROUP r10
done:
    mov sp, r12
    add sp, #16
    RESTORE_ALL_AND_RETURN

// Push r2 lines of padding.
push_padding:
    ldr r3, [r0, #28]
    muls r2, r3
    beq 2f
    movs r3, #48
    ldrsb r3, [r0, r3]
    lsls r4, r3, #16
    adds r3, r4
    movs r4, r3
1:  push {r3, r4}
    subs r2, #1
    bne 1b
2:  bx lr

FUNCTION nn8_slide
    SAVE_ALL
    mov r7, r0
    ldm r0!, {r1-r5}            // sums, panel, quads, lanes, windows
    adds r4, #3
    lsrs r4, #2
    lsls r5, #2
    mov r9, r5
    subs r1, #4
    adds r6, r1, r5
    mov r8, r6
    muls r5, r4
    lsls r5, #2
    adds r5, #4
    negs r5, r5
    muls r4, r3
    lsls r4, #5
    adds r4, r2
    mov r11, r4
    movs r6, r1
    push {r2, r5, r6, r7}
    mov r12, sp
    movs r4, #GROUP_QUAD_BYTES
    muls r4, r3
    mov r6, pc
1:  subs r6, r4
    SUBTRACT_DISTANCE 6, products_end, 1b+2
    mov r10, r6

    mov r0, r7
    ldr r2, [r0, #36]           // above
    bl push_padding
    ldr r3, [r0, #40]           // inside
    cmp r3, #0
    beq below
    ldr r1, [r0, #24]
    ldr r2, [r0, #28]
    ldr r4, [r0, #32]
    lsls r2, #2
    muls r3, r4
    adds r3, r1
    mov lr, r3
    // r1 the line's end, r0 counts up to zero from r2, r4 the line step.
    adds r1, r2
    add lr, r2
    negs r2, r2
    movs r3, r4
    orrs r3, r1
    lsls r3, #30
    bne unaligned_line

    ldr r3, =BYTE_MASK
    ldr r5, =BYTE_BIAS
aligned_line:
    movs r0, r2
1:  ldr r7, [r1, r0]
    lsrs r6, r7, #8
    ands r7, r3
    ands r6, r3
    eors r7, r5
    eors r6, r5
    subs r7, r5
    subs r6, r5
    push {r6, r7}
    adds r0, #4
    bne 1b
    adds r1, r4
    cmp r1, lr
    bne aligned_line
    b below

unaligned_line:
    movs r0, r2
    adds r3, r1, #2
1:  ldrsb r7, [r1, r0]
    ldrsb r5, [r3, r0]
    lsls r5, #16
    adds r7, r5
    adds r0, #1
    ldrsb r6, [r1, r0]
    ldrsb r5, [r3, r0]
    lsls r5, #16
    adds r6, r5
    push {r6, r7}
    adds r0, #3
    bne 1b
    adds r1, r4
    cmp r1, lr
    bne unaligned_line

below:
    mov r7, r12
    ldr r0, [r7, #12]
    ldr r2, [r0, #44]
    bl push_padding
    ldr r2, [r0, #20]           // advance
    lsls r2, #3
    mov lr, r2
    ldr r1, [r7]
    START_GROUP r10
    .ltorg
#endif

#include "../no_exec_stack.inc"

// nn8_dot for the Cortex-M0+. A channel's weights are widened onto the stack, a chunk at a time.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

#define CHUNK_QUADS 32

// The frame, which r12 points to. The first five words are loaded together.
#define MASK 0
#define BIAS 4
#define CHUNK_BYTES 8
#define WEIGHT_STEP 12
#define CHANNEL_SUMS 16
#define PANEL 20
#define SUMS_END 24
#define JOB 28
#define DONE_QUADS 32
#define FRAME 36

// r8 sums, r9 the end of the channel's sums, r10 entry into the products, r11 from the end of a
// group's chunk to the start of the next group's, lr the next channel's weights.

// Quads are pushed first to last, so the first of these two must end up in the higher registers.
.macro PUSH_TWO_QUADS
    ldm r1!, {r4, r5}
    movs r7, r4
    SPLIT r7, r6, r7, r2, r3
    SPLIT r5, r4, r5, r2, r3
    push {r4-r7}
.endm

add_to_sums:                    // Chunks after the first are whole, and start here.
    mov r0, r8
    ldm r0!, {r4-r7}
    GROUP_PRODUCTS CHUNK_QUADS
products_end:
    mov r0, r8
    stm r0!, {r4-r7}
    mov r8, r0
    add r1, r11
    cmp r0, r9
    beq channel_done
    START_GROUP r10

channel_done:
    mov sp, r12
    ldr r1, [sp, #SUMS_END]
    cmp r0, r1
    beq chunk_done
channel:
    mov r0, sp
    ldm r0!, {r2-r6}
    mov r1, lr
    add lr, r5
    add r9, r6
    adds r0, r1, r4
    lsls r4, #28
    bne odd_quads
four_quads:
    PUSH_TWO_QUADS
two_quads:
    PUSH_TWO_QUADS
    cmp r1, r0
    bne four_quads
widened:
    mov r0, r12
    ldr r1, [r0, #PANEL]
    START_GROUP r10

odd_quads:
    lsls r5, r4, #1
    beq two_quads
    ldm r1!, {r7}
    SPLIT r7, r6, r7, r2, r3
    push {r6, r7}
    cmp r4, #0
    bmi two_quads
    cmp r1, r0
    bne four_quads
    b widened

chunk_done:
    ldr r0, [sp, #JOB]
    ldr r2, [r0, #8]
    ldr r3, [sp, #DONE_QUADS]
    cmp r2, r3
    beq done
    movs r4, #CHUNK_QUADS
    ldr r5, =products_end - add_to_sums
chunk:                          // r0 job, r2 all quads, r3 those done, r4 this chunk's, r5 its code.
    mov r6, pc
1:  subs r6, r5
    SUBTRACT_DISTANCE 6, products_end, 1b+2
    mov r10, r6
    subs r2, r4
    lsls r2, #5
    mov r11, r2
    adds r2, r3, r4
    str r2, [sp, #DONE_QUADS]
    lsls r4, #2
    str r4, [sp, #CHUNK_BYTES]
    ldm r0!, {r1, r2, r4, r5, r6}
    mov r8, r1
    mov r9, r1
    lsls r3, #2
    adds r6, r3
    mov lr, r6
    lsls r3, #3
    adds r2, r3
    str r2, [sp, #PANEL]
    b channel

done:
    add sp, #FRAME
    RESTORE_ALL_AND_RETURN

FUNCTION nn8_dot
    SAVE_ALL
    sub sp, #FRAME - 32
    mov r7, r0
    ldr r4, [r7, #12]           // lanes
    adds r4, #3
    lsrs r4, #2
    lsls r4, #4
    ldr r6, [r7, #24]           // channels
    muls r6, r4
    ldr r0, [r7]
    adds r6, r0
    ldr r3, [r7, #20]
    ldr r0, =BYTE_MASK
    ldr r1, =BYTE_BIAS
    push {r0-r7}
    mov r12, sp
    mov r0, r7
    ldr r2, [r0, #8]
    subs r4, r2, #1             // The first chunk takes what is left over.
    lsls r4, #27
    lsrs r4, #27
    adds r4, #1
    movs r5, #GROUP_QUAD_BYTES
    muls r5, r4
    movs r3, #0
    b chunk
    .ltorg
#endif

#include "../no_exec_stack.inc"

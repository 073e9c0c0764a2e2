// nn8_gather, nn8_taps and nn8_filter_3x3 for the Cortex-M0+.

#include "../cpu.h"
#ifdef NN8_ARMV6M
#include "common.inc"

// r0 to, r1 its step, r2 twice that, r3 the run's end and r4 one byte on, r5 counts up to zero by
// r6. r8 runs left, r9 from `to`'s end to its next start, r10 the source's run step, r11 r5's start.
FUNCTION nn8_gather
    SAVE_ALL
    ldm r0, {r0-r7}             // to, from, count, to's and from's steps, runs, their run steps
    mov r8, r5
    mov r10, r7
    mov r12, r2
    movs r5, r3
    muls r5, r2
    subs r6, r5
    mov r9, r6
    muls r2, r4
    negs r5, r2
    mov r11, r5
    adds r2, r1
    movs r1, r3
    movs r3, r2
    lsls r2, r1, #1
    lsls r6, r4, #1
    adds r4, r3
gather_run:
    mov r5, r11
    mov r7, r12
    lsrs r7, #1
    bcc 1f
    ldrsb r7, [r3, r5]
    str r7, [r0]
    adds r0, r1
    lsrs r7, r6, #1
    adds r5, r7
    beq 2f
1:  ldrsb r7, [r3, r5]
    str r7, [r0]
    ldrsb r7, [r4, r5]
    str r7, [r0, r1]
    adds r0, r2
    adds r5, r6
    bne 1b
2:  add r0, r9
    add r3, r10
    add r4, r10
    mov r7, r8
    subs r7, #1
    mov r8, r7
    bne gather_run
    RESTORE_ALL_AND_RETURN

.macro TAP
    ldm r4!, {r5, r6}
    .irp lane, 0, 1, 2, 3
    ldrsb r7, [r\lane, r5]
    muls r7, r6
    .if \lane == 0
    add r8, r7
    .elseif \lane == 1
    add r9, r7
    .elseif \lane == 2
    add r10, r7
    .else
    add r11, r7
    .endif
    .endr
.endm

one_pixel:                      // r0 sums, r1 from, r2 places, r4 table, r5 taps, r6 weights.
    ldr r2, [r2]
    adds r1, r2
    adds r6, r5
    negs r5, r5
    movs r3, #0
1:  ldr r2, [r4]
    adds r4, #8
    ldrsb r2, [r1, r2]
    ldrb r7, [r6, r5]
    subs r7, #128
    muls r7, r2
    adds r3, r7
    adds r5, #1
    bne 1b
    str r3, [r0]
    pop {r4-r7, pc}

// r0-r3 four pixels, r8-r11 their sums, r4 the table, r12 its end, lr places. On the stack are
// sums, from, the table, whether the taps are odd, and the end of the places.
FUNCTION nn8_taps
    push {r4-r7, lr}
    ldm r0, {r0-r6}             // sums, from, places, pixels, table, taps, weights
    cmp r3, #1
    beq one_pixel
    mov lr, r2
    mov r12, r4
    lsls r3, #2
    adds r7, r2, r3
    mov r2, r8
    mov r3, r9
    push {r2, r3}
    mov r2, r10
    mov r3, r11
    push {r2, r3}
    push {r0, r1, r4, r5, r7}
    adds r6, r5
    negs r5, r5
1:  ldrb r7, [r6, r5]
    subs r7, #128
    str r7, [r4, #4]
    adds r4, #8
    adds r5, #1
    bne 1b
    mov r12, r4
group:
    movs r0, #0
    mov r8, r0
    mov r9, r0
    mov r10, r0
    mov r11, r0
    mov r4, lr
    ldm r4!, {r0-r3}
    mov lr, r4
    ldr r5, [sp, #4]
    adds r0, r5
    adds r1, r5
    adds r2, r5
    adds r3, r5
    ldr r4, [sp, #8]
    ldr r5, [sp, #12]
    lsrs r5, #1
    bcs 2f
1:  TAP
2:  TAP
    cmp r4, r12
    bne 1b
    mov r0, r8
    mov r1, r9
    mov r2, r10
    mov r3, r11
    ldr r4, [sp]
    stm r4!, {r0-r3}
    str r4, [sp]
    ldr r4, [sp, #16]
    cmp lr, r4
    blo group
    add sp, #20
    pop {r0-r3}
    mov r10, r0
    mov r11, r1
    mov r8, r2
    mov r9, r3
    pop {r4-r7, pc}

// Each row of three is loaded once, as a pair in r2 and a single in r4, and adds to the three sums
// that see it: the oldest in r5, a newer one in r6, and a new one.
// r0 plane, r7 from a row's end to the next's start, r1 sums. The pairs of weights for the top,
// middle and bottom rows are in lr, r10 and r8, and the singles in r12, r11 and r9.
.macro LOAD_ROW
    ldm r0!, {r2, r3, r4}
    adds r0, r7
    lsls r3, #16
    adds r2, r3
.endm

.macro TOP_ROW
    mov r6, r12
    muls r6, r4
    mov r3, lr
    PAIR_PRODUCT r6, r2, r3
.endm

.macro MIDDLE_ROW
    mov r3, r10
    PAIR_PRODUCT r6, r3, r2
    mov r5, r11
    muls r5, r4
    adds r5, r6
.endm

#define ROW_BYTES 50
.macro WHOLE_ROW
    LOAD_ROW
    mov r3, r8
    PAIR_PRODUCT r5, r3, r2
    mov r3, r9
    muls r3, r4
    adds r5, r3
    stm r1!, {r5}
    MIDDLE_ROW
    TOP_ROW
.endm

// r4 weights, r5 down, r6 across, r7 twice that, r2 the bias of a pair.
.macro LOAD_WEIGHTS pair, single
    ldrb r0, [r4]
    ldrb r3, [r4, r6]
    lsls r0, #16
    adds r0, r3
    subs r0, r2
    mov \pair, r0
    ldrb r0, [r4, r7]
    subs r0, #128
    mov \single, r0
.endm

// On the stack are the end of the run's sums, the next column, a run's bytes of sums, the entry
// into the rows, and the end of all sums.
FUNCTION nn8_filter_3x3
    SAVE_ALL
    ldm r0, {r0-r6}             // sums, plane, count, runs, weights, down, across
    mov r8, r4
    mov r9, r5
    negs r4, r2
    lsls r4, #30
    lsrs r4, #30
    movs r5, #ROW_BYTES
    muls r4, r5
    adr r5, rows
    adds r4, r5
    lsls r2, #2
    movs r5, r2
    muls r5, r3
    adds r5, r0
    push {r0, r1, r2, r4, r5}
    lsls r1, r3, #2
    mov r4, r8
    mov r5, r9
    lsls r7, r6, #1
    movs r2, #128
    lsls r3, r2, #16
    adds r2, r3
    LOAD_WEIGHTS lr, r12
    adds r4, r5
    LOAD_WEIGHTS r10, r11
    adds r4, r5
    LOAD_WEIGHTS r8, r9
    subs r7, r1, #4
    ldr r1, [sp]
column:
    ldr r0, [sp, #4]
    ldr r3, [sp, #8]
    adds r3, r1
    adds r4, r0, #4
    mov r2, sp
    stm r2!, {r3, r4}
    LOAD_ROW
    TOP_ROW
    LOAD_ROW
    MIDDLE_ROW
    TOP_ROW
    ldr r3, [sp, #12]
    mov pc, r3
    .balign 4
rows:
    .rept 4
    WHOLE_ROW
    .endr
    .if . - rows != 4 * ROW_BYTES
    .error "ROW_BYTES is wrong"
    .endif
    ldr r3, [sp]
    cmp r1, r3
    bne rows
    ldr r3, [sp, #16]
    cmp r1, r3
    beq 1f
    b column
1:  add sp, #20
    RESTORE_ALL_AND_RETURN
#endif

#include "../no_exec_stack.inc"

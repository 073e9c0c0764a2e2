// nn8_tile for RV32IM: four lanes by four vectors, with the arithmetic of products.c.

#include "../cpu.h"
#ifdef NN8_RV32

// a0 the group's words, a1 the staged rows, ra their end, t2 the half, a2-a5 lanes, a6-a7 weights.
// Each vector has a total and a top for each pair of lanes.
#define VECTOR0 s0, s1, s2, s3
#define VECTOR1 s4, s5, s6, s7
#define VECTOR2 s8, s9, s10, s11
#define VECTOR3 t3, t4, t5, t6

// The job.
#define JOB_SUMS 0
#define JOB_LANE_STEP 4
#define JOB_VECTOR_STEP 8
#define JOB_ADD 12
#define JOB_PANEL 16
#define JOB_GROUP_STEP 20
#define JOB_GROUPS 24
#define JOB_STAGED 28
#define JOB_QUADS 32

// The frame, after the saved registers.
#define JOB 52
#define SUMS 56
#define GROUPS 60
#define FRAME 64

.macro SAVED operation
    \operation ra, 48(sp)
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \operation s\n, 4 * \n(sp)
    .endr
.endm

.macro EACH_VECTOR action, at=0
    \action \at, VECTOR0
    \action (\at+4), VECTOR1
    \action (\at+8), VECTOR2
    \action (\at+12), VECTOR3
.endm

// The first products of a group set its sums. t1, all the halves to come, is taken off in advance.
.macro FOUR_PRODUCTS total, top, first, second, starts
    .if \starts
    mul \top, \first, a6
    mul t0, \second, a7
    add \top, \top, t2
    add \top, \top, t0
    sub \total, \top, t1
    srai \top, \top, 16
    .else
    mul t0, \first, a6
    mul t1, \second, a7
    add t0, t0, t2
    add t0, t0, t1
    add \total, \total, t0
    srai t0, t0, 16
    add \top, \top, t0
    .endif
.endm

.macro PRODUCTS at, total0, top0, total1, top1, starts=0
    lb a6, \at(a1)
    lb a7, \at + 1(a1)
    FOUR_PRODUCTS \total0, \top0, a2, a4, \starts
    FOUR_PRODUCTS \total1, \top1, a3, a5, \starts
.endm

.macro FIRST_PRODUCTS at, sums:vararg
    PRODUCTS \at, \sums, 1
.endm

.macro HALF_QUAD lanes, weights, products=PRODUCTS
    lw a2, \lanes(a0)
    lw a4, \lanes + 8(a0)
    lw a3, \lanes + 4(a0)
    lw a5, \lanes + 12(a0)
    EACH_VECTOR \products, \weights
.endm

.macro SEPARATE at, total0, top0, total1, top1
    slli a4, \top0, 16
    sub \total0, \total0, a4
    slli a4, \top1, 16
    sub \total1, \total1, a4
.endm

// These three take the sums in a1, the lane step in a2 and the vector step in a3.
.macro STORE_ADJACENT at, first, second, third, fourth
    sw \first, 0(a1)
    sw \second, 4(a1)
    sw \third, 8(a1)
    sw \fourth, 12(a1)
    .if \at < 12
    add a1, a1, a3
    .endif
.endm

.macro ADD_ADJACENT at, first, second, third, fourth
    lw a4, 0(a5)
    lw a6, 4(a5)
    add \first, \first, a4
    add \second, \second, a6
    lw a4, 8(a5)
    lw a6, 12(a5)
    add \third, \third, a4
    add \fourth, \fourth, a6
    add a5, a5, a3
.endm

.macro STORE_APART at, first, second, third, fourth
    sw \first, 0(a1)
    add a4, a1, a2
    sw \second, 0(a4)
    add a4, a4, a2
    sw \third, 0(a4)
    add a4, a4, a2
    sw \fourth, 0(a4)
    add a1, a1, a3
.endm

    .text
    .balign 4
    .global nn8_tile
    .type nn8_tile, @function
nn8_tile:
    addi sp, sp, -FRAME
    SAVED sw
    sw a0, JOB(sp)
    mv a7, a0
    lw a5, JOB_SUMS(a7)
    lw a4, JOB_GROUPS(a7)
    lw a0, JOB_PANEL(a7)
    lw t1, JOB_QUADS(a7)
    lw a1, JOB_STAGED(a7)
    slli ra, t1, 4
    add ra, ra, a1
    li t2, 0x8000

.Lgroup:                        // a5 its sums, a4 the groups left, t1 the quads.
    sw a5, SUMS(sp)
    sw a4, GROUPS(sp)
    slli t1, t1, 16
    HALF_QUAD 0, 0, FIRST_PRODUCTS
    slli t1, t1, 15
    bgez t1, .Leven
    addi a0, a0, -32
    addi a1, a1, -16
    j .Lodd
.Ltwo_quads:
    HALF_QUAD 0, 0
.Leven:
    HALF_QUAD 16, 2
    HALF_QUAD 32, 16
.Lodd:
    HALF_QUAD 48, 18
    addi a0, a0, 64
    addi a1, a1, 32
    bne a1, ra, .Ltwo_quads

    EACH_VECTOR SEPARATE
    lw a7, JOB(sp)
    lw a1, SUMS(sp)
    lw a2, JOB_LANE_STEP(a7)
    lw a3, JOB_VECTOR_STEP(a7)
    lw a4, JOB_ADD(a7)
    addi a4, a4, -4
    add a4, a4, a2
    bnez a4, .Lunusual
.Ladjacent:
    addi a5, a1, 16
    EACH_VECTOR STORE_ADJACENT
.Lstored:
    lw a4, GROUPS(sp)
    addi a4, a4, -1
    beqz a4, .Ldone
    lw t1, JOB_QUADS(a7)
    lw a2, JOB_GROUP_STEP(a7)
    lw a1, JOB_STAGED(a7)
    slli a3, t1, 5
    sub a0, a0, a3
    add a0, a0, a2
    j .Lgroup
.Ldone:
    SAVED lw
    addi sp, sp, FRAME
    ret

.Lunusual:
    lw a4, JOB_ADD(a7)
    beqz a4, .Lapart
    mv a5, a1
    EACH_VECTOR ADD_ADJACENT
    j .Ladjacent
.Lapart:
    slli a5, a2, 2
    add a5, a5, a1
    EACH_VECTOR STORE_APART
    j .Lstored
#endif

#include "../no_exec_stack.inc"

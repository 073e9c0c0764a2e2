// nn8_requantize for every ESP32 with an Xtensa core. It does without a long multiply.
//
// One 32-bit multiply estimates the result, with 24 bits of fraction. Only an estimate that is
// within its error of a rounding step is worked out exactly. Sums are clamped instead of results,
// at bounds that give the lowest and the highest result. That serves multipliers from 2^30 with a
// right shift s from 2. Sums within those bounds are under 2^(s + 9), and so the error is under
// 2^(s + 8). If s is above 9 they lose s - 8 bits first, and the error is under 2^17.

#include "../cpu.h"
#ifdef NN8_XTENSA

// The job.
#define JOB_SUMS 0
#define JOB_RESULT 4
#define JOB_COUNT 8
#define JOB_RESULT_STEP 12
#define JOB_RUNS 16
#define JOB_SUMS_RUN_STEP 20
#define JOB_RESULT_RUN_STEP 24
#define JOB_BIAS 28
#define JOB_SCALE 32
#define JOB_BIAS_STEP 36
#define JOB_SCALE_STEP 40
#define JOB_ZERO_POINT 44
#define JOB_LOW 48
#define JOB_HIGH 52

// The frame. LOW and HIGH are less the zero point, and the skips count from a run's end.
#define LOW 0
#define HIGH 4
#define RUNS 8
#define BIASES 12
#define SUMS_SKIP 16
#define RESULT_SKIP 20

#define SUMS a3
#define END a4
#define RESULT a5
#define STEP a6
#define BIAS a7
#define SCALES a8
#define VALUE a9
#define LEAST a10
#define MOST a11
#define FACTOR a12
#define START a13
#define SURE a14                // An estimate is sure if it has any of these bits.
#define RIGHT a15

.macro ESTIMATES dropping
#ifdef NN8_XTENSA_MAC16
    sub VALUE, END, SUMS
    srli VALUE, VALUE, 2
    loop VALUE, 2f
#endif
1:  l32i VALUE, SUMS, 0
    add VALUE, VALUE, BIAS
    .if \dropping
    sra VALUE, VALUE
    .endif
    max VALUE, VALUE, LEAST
    min VALUE, VALUE, MOST
    mull VALUE, VALUE, FACTOR
    addi SUMS, SUMS, 4
    add VALUE, VALUE, START
    bnone VALUE, SURE, .Lin_doubt
    extui VALUE, VALUE, 24, 8
    s8i VALUE, RESULT, 0
    add RESULT, RESULT, STEP
#ifndef NN8_XTENSA_MAC16
    bne SUMS, END, 1b
#endif
2:  j .Lrun_done
.endm

// Takes the multiplier, with one bit to round, in FACTOR, and the error in SURE.
.macro PREPARE
    addi FACTOR, FACTOR, 1
    srli VALUE, FACTOR, 2
    srli FACTOR, FACTOR, 1
    l32i LEAST, a1, LOW
    l32i MOST, a1, HIGH
    slli LEAST, LEAST, 23
    slli MOST, MOST, 23
    quos LEAST, LEAST, VALUE
    quos MOST, MOST, VALUE
    l32i START, a2, JOB_ZERO_POINT
    slli START, START, 24
    movi VALUE, 1 << 23
    add START, START, VALUE
    // The first rounding moves the step towards zero, which is error if sums can have either sign.
    ssr RIGHT
    srl VALUE, VALUE
    bgez LEAST, 1f
    maxu SURE, SURE, VALUE
    slli SURE, SURE, 1
    movi VALUE, 0
1:  add START, START, VALUE
    add START, START, SURE
    neg SURE, SURE
    slli SURE, SURE, 9
    srli SURE, SURE, 8
.endm

    .text
    .balign 4
    .global nn8_requantize
    .type nn8_requantize, @function
nn8_requantize:
    entry a1, 48
    l32i a9, a2, JOB_ZERO_POINT
    l32i a10, a2, JOB_LOW
    l32i a11, a2, JOB_HIGH
    sub a10, a10, a9
    sub a11, a11, a9
    s32i a10, a1, LOW
    s32i a11, a1, HIGH
    l32i SUMS, a2, JOB_SUMS
    l32i RESULT, a2, JOB_RESULT
    l32i STEP, a2, JOB_RESULT_STEP
    l32i SCALES, a2, JOB_SCALE
    l32i a9, a2, JOB_COUNT
    l32i a10, a2, JOB_SUMS_RUN_STEP
    l32i a11, a2, JOB_RESULT_RUN_STEP
    slli a12, a9, 2
    mull a9, a9, STEP
    sub a10, a10, a12
    sub a11, a11, a9
    s32i a10, a1, SUMS_SKIP
    s32i a11, a1, RESULT_SKIP
    l32i a9, a2, JOB_RUNS
    l32i a10, a2, JOB_BIAS

.Lrun:                          // a9 the runs left, a10 the bias's place.
    s32i a9, a1, RUNS
    s32i a10, a1, BIASES
    l32i a9, a2, JOB_COUNT
    l32i BIAS, a10, 0
    addx4 END, a9, SUMS
    beqi a9, 1, .Lexactly
.Lresume:
    l32i RIGHT, SCALES, 4
    l32i FACTOR, SCALES, 0
    neg RIGHT, RIGHT
    bbci FACTOR, 30, .Lexactly
    bltui RIGHT, 2, .Lexactly
    bgeui RIGHT, 10, .Llarge_sums
    ssr RIGHT
    srl FACTOR, FACTOR
    srli FACTOR, FACTOR, 6
    movi SURE, 1 << 8
    ssl RIGHT
    sll SURE, SURE
    PREPARE
    ESTIMATES 0
.Llarge_sums:
    bgeui RIGHT, 32, .Lexactly
    srli FACTOR, FACTOR, 14
    movi SURE, 1 << 17
    PREPARE
    addi RIGHT, RIGHT, -8
    ssr RIGHT
    ESTIMATES 1

.Lin_doubt:
    addi SUMS, SUMS, -4
.Lexactly:                      // As nn8_scale does it.
    l32i VALUE, SUMS, 0
    l32i RIGHT, SCALES, 4
    l32i a12, SCALES, 0
    add VALUE, VALUE, BIAS
    bltz RIGHT, 1f
    ssl RIGHT
    sll VALUE, VALUE
    movi RIGHT, 0
1:  extui a10, VALUE, 0, 16
    srai VALUE, VALUE, 16
    extui a11, a12, 16, 16
    mul16u a13, a10, a12
    mull a10, a10, a11
    extui a12, a12, 0, 16
    extui a13, a13, 16, 16
    mull a12, a12, VALUE
    mull VALUE, VALUE, a11
    add a10, a10, a13
    extui a13, a12, 0, 15
    addmi a10, a10, 1 << 14
    add a10, a10, a13
    srai a12, a12, 15
    srli a10, a10, 15
    addx2 VALUE, VALUE, a12
    add VALUE, VALUE, a10
    neg RIGHT, RIGHT
    abs a10, VALUE
    ssr RIGHT
    slli a10, a10, 1
    srl a10, a10
    addi a10, a10, 1
    srli a10, a10, 1
    neg a11, a10
    movltz a10, a11, VALUE
    l32i a11, a1, LOW
    l32i a12, a1, HIGH
    l32i a13, a2, JOB_ZERO_POINT
    max a10, a10, a11
    min a10, a10, a12
    add a10, a10, a13
    s8i a10, RESULT, 0
    add RESULT, RESULT, STEP
    addi SUMS, SUMS, 4
    beq SUMS, END, .Lrun_done
    j .Lresume

.Lrun_done:
    l32i a9, a1, RUNS
    l32i a10, a1, BIASES
    addi a9, a9, -1
    beqz a9, .Ldone
    l32i a11, a1, SUMS_SKIP
    l32i a12, a1, RESULT_SKIP
    l32i a13, a2, JOB_BIAS_STEP
    l32i a14, a2, JOB_SCALE_STEP
    add SUMS, SUMS, a11
    add RESULT, RESULT, a12
    add a10, a10, a13
    add SCALES, SCALES, a14
    j .Lrun
.Ldone:
    retw
#endif

#include "../no_exec_stack.inc"

// nn8_requantize for RV32IM.
//
// The top half of 2 * sum times 2 * multiplier has one bit of fraction. One addition and one shift
// then make both of TFLM's roundings and add the zero point. That serves right shifts from 1 to 21,
// above which a byte no longer fits, when the zero point is between `low` and `high`.

#include "../cpu.h"
#ifdef NN8_RV32

#define MOST_RIGHT 21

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

// For the whole job. LOW and HIGH are less the zero point.
#define RUNS s0
#define RUN_BYTES s1
#define HIGH s2
#define LOW s3
#define QUICK_SHIFTS s4
#define RESULT_SKIP s5
#define BIASES a6
#define SCALES a7
#define STEP t0
#define LOWEST t6

// For a run.
#define SUMS a1
#define RESULT a2
#define VALUE a3
#define BIAS a4
#define START a5
#define END t1
#define TWICE t2
#define MOST t3
#define SHIFT t4
#define SPARE t5

.macro SAVED operation
    .irp n, 0, 1, 2, 3, 4, 5
    \operation s\n, 4 * \n(sp)
    .endr
.endm

.macro FINISH
    add VALUE, VALUE, START
    srl VALUE, VALUE, SHIFT
    sb VALUE, 0(RESULT)
.endm

.macro POSITIVE
    slli VALUE, VALUE, 1
    mulhu VALUE, VALUE, TWICE
    bleu VALUE, MOST, 1f
    mv VALUE, MOST
1:  FINISH
.endm

.macro NEXT_SUM loop
    add RESULT, RESULT, STEP
    addi SUMS, SUMS, 4
    bne SUMS, END, \loop
    j .Lrun_done
.endm

    .text
    .balign 4
    .global nn8_requantize
    .type nn8_requantize, @function
nn8_requantize:
    addi sp, sp, -32
    SAVED sw
    lw SUMS, JOB_SUMS(a0)
    lw RESULT, JOB_RESULT(a0)
    lw RUN_BYTES, JOB_COUNT(a0)
    lw STEP, JOB_RESULT_STEP(a0)
    lw RUNS, JOB_RUNS(a0)
    lw RESULT_SKIP, JOB_RESULT_RUN_STEP(a0)
    lw BIASES, JOB_BIAS(a0)
    lw SCALES, JOB_SCALE(a0)
    lw VALUE, JOB_ZERO_POINT(a0)
    lw LOWEST, JOB_LOW(a0)
    lw HIGH, JOB_HIGH(a0)
    sub LOW, LOWEST, VALUE
    sub HIGH, HIGH, VALUE
    mul VALUE, RUN_BYTES, STEP
    sub RESULT_SKIP, RESULT_SKIP, VALUE
    slli RUN_BYTES, RUN_BYTES, 2
    li QUICK_SHIFTS, 0
    bgtz LOW, .Lrun
    bltz HIGH, .Lrun
    li QUICK_SHIFTS, MOST_RIGHT

.Lrun:
    lw TWICE, 0(SCALES)
    lw SHIFT, 4(SCALES)
    lw BIAS, 0(BIASES)
    lw START, JOB_ZERO_POINT(a0)
    add END, SUMS, RUN_BYTES
    slli TWICE, TWICE, 1
    not SPARE, SHIFT
    bgeu SPARE, QUICK_SHIFTS, .Lany_scale
    addi SHIFT, SPARE, 2
    slli START, START, 2
    addi START, START, 2
    sll START, START, SPARE
    addi START, START, 1
    sll MOST, HIGH, SHIFT
    bnez LOW, .Leither_sign

    // Rectified, in rounds of four that end with the run.
    andi SPARE, RUN_BYTES, 12
    beqz SPARE, .Lrectify0
    add SUMS, SUMS, SPARE
    addi SUMS, SUMS, -16
    addi SPARE, SPARE, -8
    bltz SPARE, .Lrectify3
    beqz SPARE, .Lrectify2
    j .Lrectify1
    .irp i, 0, 1, 2, 3
.Lpositive\i:
    POSITIVE
    j .Lstored\i
    .endr
    .irp i, 0, 1, 2, 3
.Lrectify\i:
    lw VALUE, 4 * \i(SUMS)
    add VALUE, VALUE, BIAS
    bgtz VALUE, .Lpositive\i
    sb LOWEST, 0(RESULT)
.Lstored\i:
    add RESULT, RESULT, STEP
    .endr
    addi SUMS, SUMS, 16
    bne SUMS, END, .Lrectify0

.Lrun_done:
    addi RUNS, RUNS, -1
    beqz RUNS, .Ldone
    lw VALUE, JOB_SUMS_RUN_STEP(a0)
    lw BIAS, JOB_BIAS_STEP(a0)
    lw START, JOB_SCALE_STEP(a0)
    sub SUMS, SUMS, RUN_BYTES
    add SUMS, SUMS, VALUE
    add BIASES, BIASES, BIAS
    add SCALES, SCALES, START
    add RESULT, RESULT, RESULT_SKIP
    j .Lrun
.Ldone:
    SAVED lw
    addi sp, sp, 32
    ret

.Leither_sign:
    bgez TWICE, .Lany_scale     // Only with a multiplier from 2^30 does a sum of -2^30 give `low`.
    sll SPARE, LOW, SHIFT
.Lsigned:
    lw VALUE, 0(SUMS)
    add VALUE, VALUE, BIAS
    bltz VALUE, .Lnegative
    POSITIVE
    NEXT_SUM .Lsigned
.Lnegative:
    slli VALUE, VALUE, 1
    bgez VALUE, .Lsigned_low    // It was below -2^30.
    mulhsu VALUE, VALUE, TWICE
    blt VALUE, SPARE, .Lsigned_low
    addi VALUE, VALUE, -2       // Halves go away from zero.
    FINISH
    NEXT_SUM .Lsigned
.Lsigned_low:
    sb LOWEST, 0(RESULT)
    NEXT_SUM .Lsigned

// START is the left shift, SHIFT the right one and MOST half of its divisor.
.Lany_scale:
    lw START, 4(SCALES)
    neg SHIFT, START
    bltz START, 1f
    li SHIFT, 0
1:  add START, START, SHIFT
    li MOST, 1
    sll MOST, MOST, SHIFT
    srli MOST, MOST, 1
.Lexact:
    lw VALUE, 0(SUMS)
    add VALUE, VALUE, BIAS
    sll VALUE, VALUE, START
    bgez VALUE, 1f
    bgez LOW, .Lexact_low
1:  mul SPARE, VALUE, TWICE
    mulhsu VALUE, VALUE, TWICE
    srli SPARE, SPARE, 31
    add VALUE, VALUE, SPARE
    bltz VALUE, 2f
    add VALUE, VALUE, MOST
    srl VALUE, VALUE, SHIFT
3:  blt VALUE, LOW, .Lexact_low
    ble VALUE, HIGH, 1f
    mv VALUE, HIGH
1:  lw SPARE, JOB_ZERO_POINT(a0)
    add VALUE, VALUE, SPARE
    sb VALUE, 0(RESULT)
    NEXT_SUM .Lexact
2:  sub VALUE, MOST, VALUE
    srl VALUE, VALUE, SHIFT
    neg VALUE, VALUE
    j 3b
.Lexact_low:
    sb LOWEST, 0(RESULT)
    NEXT_SUM .Lexact
#endif

#include "../no_exec_stack.inc"

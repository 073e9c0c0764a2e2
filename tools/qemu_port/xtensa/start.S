// Reset, the register-window handlers that the windowed ABI relies on, and faults.

#define PS_RUNNING 0x40020 // Window overflow on, user vector, interrupts on.
#define CAUSE_INTERRUPT 4
#define CAUSE_ALLOCA 5
#define TIMER0_INTERRUPT (1 << 6)

// Store or load (`op`) a0 to a3 of a frame. They belong just below its callee's stack pointer.
.macro base_area op, callee_sp
    .irp r, 0, 1, 2, 3
    \op a\r, \callee_sp, 4 * \r - 16
    .endr
.endm

// The same for a4 and up, which end 16 bytes below the stack pointer of the frame's caller.
.macro extra_area op, caller_sp, count, registers:vararg
    .irp r, \registers
    \op a\r, \caller_sp, 4 * (\r - \count) - 16
    .endr
.endm

    .text
    .balign 1024
    .begin no-transform
vectors:
    base_area s32e, a5
    rfwo
    .org 0x40
underflow4:
    base_area l32e, a5
    rfwu
    .org 0x80
    base_area s32e, a9
    l32e a0, a1, -12
    extra_area s32e, a0, 8, 4, 5, 6, 7
    rfwo
    .org 0xc0
underflow8:
    base_area l32e, a9
    l32e a7, a1, -12
    extra_area l32e, a7, 8, 4, 5, 6, 7
    rfwu
    .org 0x100
    base_area s32e, a13
    l32e a0, a1, -12
    extra_area s32e, a0, 12, 4, 5, 6, 7, 8, 9, 10, 11
    rfwo
    .org 0x140
underflow12:
    base_area l32e, a13
    l32e a11, a1, -12
    extra_area l32e, a11, 12, 4, 5, 6, 7, 8, 9, 10, 11
    rfwu
    .org 0x340
    j exception
    .org 0x3c0
    j fault
    .end no-transform

exception:
    wsr a0, excsave1
    rsr a0, exccause
    beqi a0, CAUSE_ALLOCA, reload_caller
    bnei a0, CAUSE_INTERRUPT, fault
    // Count a lap of the clock, so that cpu.c can tell how often CCOUNT has wrapped.
    wsr a2, excsave2
    movi a2, clock_laps
    l32i a0, a2, 0
    addi a0, a0, 1
    s32i a0, a2, 0
    addi a0, a0, 1
    slli a0, a0, 30
    wsr a0, ccompare0
    movi a0, 0
    wsr a0, icount // It would trap if it wrapped.
    rsr a2, excsave2
    rsr a0, excsave1
    rfe

// MOVSP needs the caller's registers loaded. Set things up as a return to it would have.
reload_caller:
    rsr a0, windowbase
    rotw -1
    rsr a2, ps
    extui a3, a2, 8, 4
    xor a3, a3, a4
    slli a3, a3, 8
    xor a2, a2, a3 // PS.OWB is now the window to come back to.
    wsr a2, ps
    rsr a4, excsave1 // The return address, whose top bits give the size of the call.
    rsync
    bbci a4, 31, underflow4
    rotw -1
    bbci a8, 30, underflow8
    rotw -1
    j underflow12

// Forget all frames, and prepare an outermost one for a call4.
.macro fresh_stack
    rsr a2, windowbase
    ssl a2
    movi a2, 1
    sll a2, a2
    wsr a2, windowstart
    movi a1, stack_top - 64
    movi a2, stack_top
    s32e a2, a1, -12
    movi a2, PS_RUNNING
    wsr a2, ps
    rsync
.endm

fault:
    fresh_stack
    rsr a6, exccause
    rsr a7, epc1
    rsr a8, excvaddr
    call4 report_fault

    .global start
    .align 4
start:
    movi a2, vectors
    wsr a2, vecbase
    movi a2, 1 << 30
    wsr a2, ccompare0
    movi a2, TIMER0_INTERRUPT
    wsr a2, intenable
    movi a2, 1 // The FPU.
    wsr a2, cpenable
    // Within a block of instructions, QEMU can miss that one has loaded a MAC16 register. Having the
    // debug unit count instructions makes each a block of its own, at little cost.
    wsr a2, icountlevel
    fresh_stack
    call4 run_micropython

    .global call_host
    .align 4
call_host:
    entry a1, 32
    .byte 0x00, 0x51, 0x00 // simcall
    retw

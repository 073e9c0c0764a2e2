// setjmp and longjmp for callers that use call8, as GCC's and MicroPython's code does.
//
// With every window on the stack, the caller of setjmp is described by three save areas of 16
// bytes. setjmp keeps them. longjmp puts them back and returns as setjmp, which reloads them.

#define OWN_BASE 0      // The caller's a0 to a3.
#define CALLER_EXTRA 16 // The caller's a4 to a7. MicroPython's native code edits a4 in this place.
#define CALLER_BASE 32  // Its caller's a0 to a3, which alloca may have moved since.
#define RETURN 48
#define STACK 52

// Touching the top of each window in turn makes the processor save whatever it overlaps.
// This goes once round the 32 registers of QEMU's core.
.macro spill
    .rept 2
    and a12, a12, a12
    rotw 3
    .endr
    and a4, a4, a4
    rotw 2
.endm

.macro copy_area to, to_offset, from, from_offset
    .irp i, 0, 4, 8, 12
    l32i a7, \from, \from_offset + \i
    s32i a7, \to, \to_offset + \i
    .endr
.endm

// Point a4, a5 and a6 at the three areas, as the jump buffer in a2 has or will have them.
.macro find_areas own_base, caller_base
    addi a4, a1, -16
    l32i a5, \own_base + 4
    addi a5, a5, -16
    l32i a6, \caller_base + 4
    addi a6, a6, -32
.endm

    .text
    .global spill_windows, setjmp, longjmp

    .align 4
spill_windows:
    entry a1, 32
    spill
    retw

    .align 4
setjmp:
    entry a1, 32
    spill
    find_areas "a4, 0", "a5, 0"
    copy_area a2, OWN_BASE, a4, 0
    copy_area a2, CALLER_BASE, a5, 0
    copy_area a2, CALLER_EXTRA, a6, 0
    s32i a0, a2, RETURN
    s32i a1, a2, STACK
    movi a2, 0
    retw

    .align 4
longjmp:
    entry a1, 32
    spill
    l32i a0, a2, RETURN
    l32i a1, a2, STACK
    find_areas "a2, 0", "a2, 32"
    copy_area a4, 0, a2, OWN_BASE
    copy_area a5, 0, a2, CALLER_BASE
    copy_area a6, 0, a2, CALLER_EXTRA
    movi a2, 1
    movnez a2, a3, a3
    retw

// Debian's libgcc is built for the ESP8266, which has no register windows. The Makefile renames
// its symbols, and these stand-ins call them by that convention.

.macro forward names:vararg
    .irp name, \names
    .section .text.\name, "ax"
    .global \name
    .align 4
\name:
    entry a1, 32
    or a15, a0, a0 // Also makes room for the whole window, so nothing spills while a1 is moved.
    addi a1, a1, -16
    call0 call0\name
    addi a1, a1, 16
    mov a0, a15
    retw
    .endr
.endm

forward __divsf3, __muldi3, __bswapsi2, __bswapdi2, __popcountsi2

// An ESP8266 has the following in ROM, so that libgcc lacks them. QEMU's core has double precision.

    .text
    .global __extendsfdf2, __floatsidf, __truncdfsf2, __umulsidi3

    .align 4
__extendsfdf2:
    entry a1, 32
    wfr f0, a2
    cvtd.s f0, f0
    j return_double

    .align 4
__floatsidf:
    entry a1, 32
    float.d f0, a2, 0
return_double:
    rfr a2, f0
    rfrd a3, f0
    retw

    .align 4
__truncdfsf2:
    entry a1, 32
    wfrd f0, a3, a2
    cvts.d f0, f0
    rfr a2, f0
    retw

    .align 4
__umulsidi3:
    entry a1, 32
    extui a4, a2, 16, 16
    extui a5, a3, 16, 16
    mul16u a6, a2, a3
    extui a6, a6, 16, 16
    mul16u a7, a4, a3
    add a6, a6, a7
    extui a7, a6, 0, 16
    mul16u a8, a2, a5
    add a7, a7, a8
    extui a6, a6, 16, 16
    extui a7, a7, 16, 16
    mull a2, a2, a3
    mul16u a3, a4, a5
    add a3, a3, a6
    add a3, a3, a7
    retw

ENTRY(start)
SECTIONS {
    . = firmware_start;
    .text : { KEEP(*(.vectors)) *(.literal .text .literal.* .text.*) }
    .rodata ALIGN(16) : { *(.rodata* .srodata*) }
    /* Writes to a page that also holds code make QEMU very slow. */
    .data ALIGN(4096) : { *(.data* .sdata*) }
    .bss : { *(.bss* .sbss* COMMON) }
    stack_top = ALIGN(16) + 64K;
    /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}

// Ends each assembly file, on every CPU. MicroPython's linker needs a symbol even in an empty one.
    .set nn8_not_empty, 1

// Without this note, a Linux linker gives the whole program an executable stack.
#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif

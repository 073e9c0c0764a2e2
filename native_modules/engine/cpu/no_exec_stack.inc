// Without this note, a Linux linker gives the whole program an executable stack.
#if defined(__linux__) && defined(__ELF__)
    .section .note.GNU-stack, "", %progbits
#endif

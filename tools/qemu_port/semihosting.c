// The host's console and files through Arm's semihosting interface, which RISC-V shares.
#include <string.h>

#include "cpu.h"

enum { SYS_OPEN = 1, SYS_CLOSE = 2, SYS_WRITE = 5, SYS_EXIT_EXTENDED = 0x20 };
enum { MODE_WRITE = 5, MODE_APPEND = 9, APPLICATION_EXIT = 0x20026 };

static uintptr_t call_host(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    const uintptr_t block[] = {a, b, c};
#if defined(__riscv)
    register uintptr_t result __asm__("a0") = operation;
    register const uintptr_t *arguments __asm__("a1") = block;
    __asm__ volatile(".balign 16\n"
                     ".option push\n.option norvc\n"
                     "slli zero, zero, 31\nebreak\nsrai zero, zero, 7\n"
                     ".option pop"
                     : "+r"(result) : "r"(arguments) : "memory");
#else
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *arguments __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(arguments) : "memory");
#endif
    return result;
}

static uintptr_t open_file(const char *path, uintptr_t mode) {
    return call_host(SYS_OPEN, (uintptr_t)path, mode, strlen(path));
}

void host_print(host_stream stream, const char *text, size_t length) {
    static uintptr_t consoles[HOST_ERRORS + 1];
    if (!consoles[stream]) {
        consoles[stream] = open_file(":tt", stream == HOST_ERRORS ? MODE_APPEND : MODE_WRITE);
    }
    call_host(SYS_WRITE, consoles[stream], (uintptr_t)text, length);
}

void host_save(const char *path, const void *data, size_t length) {
    uintptr_t file = open_file(path, MODE_WRITE);
    call_host(SYS_WRITE, file, (uintptr_t)data, length);
    call_host(SYS_CLOSE, file, 0, 0);
}

void host_exit(int status) {
    for (;;) {
        call_host(SYS_EXIT_EXTENDED, APPLICATION_EXIT, status, 0);
    }
}

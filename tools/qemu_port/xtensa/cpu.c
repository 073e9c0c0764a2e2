// A windowed Xtensa core on QEMU's sim machine.
#include <string.h>

#include "cpu.h"
#include "py/persistentcode.h"
#include "py/runtime.h"

enum { SYS_EXIT = 1, SYS_WRITE = 4, SYS_OPEN = 5, SYS_CLOSE = 6 };
enum { WRITE_ONLY = 1 };

int call_host(int operation, uintptr_t a, uintptr_t b, uintptr_t c);
void spill_windows(void);

volatile uint32_t clock_laps; // start.S counts one every 2^30 ticks.

// QEMU runs one instruction every 32 ns, and CCOUNT at 40 MHz.
uint64_t cpu_instructions(void) {
    uint32_t ticks;
    __asm__ volatile("rsr %0, ccount" : "=r"(ticks));
    return instructions_from_ticks(unwrap(ticks, (uint64_t)clock_laps << 30));
}

void cpu_spill_registers(void (*scan)(void)) {
    spill_windows();
    scan();
}

void host_print(host_stream stream, const char *text, size_t length) {
    call_host(SYS_WRITE, stream, (uintptr_t)text, length);
}

// The file must exist: QEMU passes the flags on as they are, and only this one is portable.
void host_save(const char *path, const void *data, size_t length) {
    int file = call_host(SYS_OPEN, (uintptr_t)path, WRITE_ONLY, 0);
    call_host(SYS_WRITE, file, (uintptr_t)data, length);
    call_host(SYS_CLOSE, file, 0, 0);
}

void host_exit(int status) {
    for (;;) {
        call_host(SYS_EXIT, status, 0, 0);
    }
}

void *commit_code(void *code, unsigned length, void *relocations) {
    static char iram[256 << 10] __attribute__((aligned(4096)));
    static size_t used;
    if (length > sizeof iram - used) {
        m_malloc_fail(length);
    }
    char *place = iram + used;
    used += (length + 3) & ~3;
    if (relocations) {
        mp_native_relocate(relocations, code, (uintptr_t)place);
    }
    return memcpy(place, code, length);
}

// Missing from Debian's libgcc; see libgcc_calls.S.
uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) {
    uint64_t remainder = 0;
    for (int bit = 0; bit < 64; bit++) {
        remainder = remainder << 1 | dividend >> 63;
        dividend <<= 1;
        if (remainder >= divisor) {
            remainder -= divisor;
            dividend |= 1;
        }
    }
    return dividend;
}

// What each CPU's folder gives the port, and what it gets back.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The instructions executed since reset, exactly.
uint64_t cpu_instructions(void);

// Make sure that every pointer held in a register is also on the stack, then call `scan`.
void cpu_spill_registers(void (*scan)(void));

typedef enum { HOST_OUTPUT = 1, HOST_ERRORS = 2 } host_stream;
void host_print(host_stream stream, const char *text, size_t length);
void host_save(const char *path, const void *data, size_t length);
__attribute__((noreturn)) void host_exit(int status);

__attribute__((noreturn)) void run_micropython(void);
__attribute__((noreturn)) void report_fault(uint32_t cause, uint32_t pc, uint32_t address);

void mount_disk(void);
extern const struct _mp_print_t error_printer;

extern char stack_top[], disk_start[];
#define DISK_BYTES (8 << 20) // As in nn8_host.targets.qemu.

// A counter that gains 32 for every 25 instructions, rounded down, still tells their exact number.
static inline uint64_t instructions_from_ticks(uint64_t ticks) {
    return (ticks * 25 + 31) / 32;
}

// The value near `estimate` whose low 32 bits are `low`.
static inline uint64_t unwrap(uint32_t low, uint64_t estimate) {
    return estimate + (int32_t)(low - (uint32_t)estimate);
}

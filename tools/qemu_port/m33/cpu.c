// A Cortex-M33 on QEMU's mps2-an505.
#include "cpu.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CPACR REGISTER(0xe000ed88)
#define CFSR REGISTER(0xe000ed28)
#define BFAR REGISTER(0xe000ed38)
#define SECONDS REGISTER(0x50302010)
#define TICKS REGISTER(0x50302018)
#define TICKS_PER_SECOND 20000000
#define FPU_ACCESS (15 << 20)

void start(void) {
    CPACR |= FPU_ACCESS;
    __asm__ volatile("dsb\nisb");
    run_micropython();
}

__attribute__((used)) static void report_frame(const uint32_t *frame) {
    report_fault(CFSR, frame[6], BFAR);
}

__attribute__((naked)) static void fault(void) {
    __asm__("mov r0, sp\nb report_frame");
}

// The other faults are not enabled, so all arrive as hard faults.
__attribute__((section(".vectors"), used))
static const void *const vectors[] = {stack_top, start, fault, fault};

// QEMU runs one instruction every 64 ns.
uint64_t cpu_instructions(void) {
    return instructions_from_ticks(unwrap(TICKS, (uint64_t)SECONDS * TICKS_PER_SECOND));
}

void cpu_spill_registers(void (*scan)(void)) {
    __builtin_unwind_init();
    scan();
    __asm__ volatile(""); // A tail call would restore the registers first.
}

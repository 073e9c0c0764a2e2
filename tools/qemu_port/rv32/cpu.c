// An RV32IMC core on QEMU's virt machine.
#include "cpu.h"

#define READ_CSR(name) ({ uint32_t value; __asm__ volatile("csrr %0, " name : "=r"(value)); value; })

__attribute__((used, aligned(4))) static void fault(void) {
    report_fault(READ_CSR("mcause"), READ_CSR("mepc"), READ_CSR("mtval"));
}

__attribute__((naked, section(".vectors"))) void start(void) {
    __asm__("la sp, stack_top\nla t0, fault\ncsrw mtvec, t0\nj run_micropython");
}

uint64_t cpu_instructions(void) {
    uint32_t high = READ_CSR("minstreth");
    uint32_t low = READ_CSR("minstret");
    // The low half may have wrapped in between.
    return (uint64_t)(low >> 31 ? high : READ_CSR("minstreth")) << 32 | low;
}

void cpu_spill_registers(void (*scan)(void)) {
    __builtin_unwind_init();
    scan();
    __asm__ volatile(""); // A tail call would restore the registers first.
}

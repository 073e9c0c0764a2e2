// The console, the clock and the collector's roots.
#include "cpu.h"
#include "py/gc.h"
#include "py/mphal.h"
#include "py/runtime.h"

// Only so that programs can sleep and time out. Measurements use stopwatch.c.
#define INSTRUCTIONS_PER_US 128
#define EXIT_FAULT 70

static uint64_t slept_us;

static uint64_t now_us(void) {
    return cpu_instructions() / INSTRUCTIONS_PER_US + slept_us;
}

mp_uint_t mp_hal_ticks_cpu(void) {
    return cpu_instructions();
}

mp_uint_t mp_hal_ticks_us(void) {
    return now_us();
}

mp_uint_t mp_hal_ticks_ms(void) {
    return now_us() / 1000;
}

uint64_t mp_hal_time_ns(void) {
    return now_us() * 1000;
}

void mp_hal_delay_us(mp_uint_t us) {
    slept_us += us;
}

void mp_hal_delay_ms(mp_uint_t ms) {
    slept_us += (uint64_t)ms * 1000;
    mp_handle_pending(true);
}

mp_uint_t mp_hal_stdout_tx_strn(const char *text, size_t length) {
    host_print(HOST_OUTPUT, text, length);
    return length;
}

void mp_hal_stdout_tx_strn_cooked(const char *text, size_t length) {
    host_print(HOST_OUTPUT, text, length);
}

static void print_error(void *unused, const char *text, size_t length) {
    host_print(HOST_ERRORS, text, length);
}

const mp_print_t error_printer = {NULL, print_error};

static void scan_stack(void) {
    void *volatile bottom = NULL;
    gc_collect_root((void **)&bottom, (stack_top - (char *)&bottom) / sizeof(void *));
}

void gc_collect(void) {
    gc_collect_start();
    cpu_spill_registers(scan_stack);
    gc_collect_end();
}

void report_fault(uint32_t cause, uint32_t pc, uint32_t address) {
    mp_printf(&error_printer, "The CPU faulted: cause 0x%x, pc 0x%08x, address 0x%08x\n",
              (unsigned)cause, (unsigned)pc, (unsigned)address);
    host_exit(EXIT_FAULT);
}

void nlr_jump_fail(void *exception) {
    mp_obj_print_exception(&error_printer, MP_OBJ_FROM_PTR(exception));
    host_exit(EXIT_FAULT);
}

// The language features of a stock ESP32 or Pico 2 firmware, without any hardware.
#include <alloca.h>
#include <stdint.h>

#define MICROPY_CONFIG_ROM_LEVEL (MICROPY_CONFIG_ROM_LEVEL_EXTRA_FEATURES)
#define MICROPY_ENABLE_GC (1)
#define MICROPY_FLOAT_IMPL (MICROPY_FLOAT_IMPL_FLOAT)
#define MICROPY_LONGINT_IMPL (MICROPY_LONGINT_IMPL_MPZ)
#define MICROPY_PERSISTENT_CODE_LOAD (1)
#define MICROPY_READER_VFS (1)
#define MICROPY_USE_INTERNAL_ERRNO (1)
#define MICROPY_VFS (1)
#define MICROPY_PY_TIME (1)
#define MICROPY_PY_SYS_EXIT (1)

#define MICROPY_HELPER_REPL (0)
#define MICROPY_KBD_EXCEPTION (0)
#define MICROPY_PY_BUILTINS_HELP (0)
#define MICROPY_PY_BUILTINS_INPUT (0)
#define MICROPY_PY_SYS_STDFILES (0)

#if defined(__xtensa__)
#define MICROPY_EMIT_XTENSAWIN (1)
#define MICROPY_NLR_SETJMP (1)
// As on an ESP32, machine code is moved out of the heap and its constant data stays behind.
void *commit_code(void *code, unsigned length, void *relocations);
#define MP_PLAT_COMMIT_EXEC(code, length, relocations) commit_code(code, length, relocations)
#elif defined(__riscv)
#define MICROPY_EMIT_RV32 (1)
#else
#define MICROPY_EMIT_THUMB (1)
#define MICROPY_MAKE_POINTER_CALLABLE(p) ((void *)((mp_uint_t)(p) | 1))
#endif

#define MICROPY_PY_SYS_PLATFORM "qemu"
#define MICROPY_HW_BOARD_NAME "QEMU"
#ifndef MICROPY_HW_MCU_NAME
#define MICROPY_HW_MCU_NAME ""
#endif
#define MP_NEED_LOG2 (1)
#define MP_STATE_PORT MP_STATE_VM
#define MP_SSIZE_MAX INT32_MAX

typedef int32_t mp_int_t;
typedef uint32_t mp_uint_t;
typedef long mp_off_t;
#define UINT_FMT "%lu"
#define INT_FMT "%ld"

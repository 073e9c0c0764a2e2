// Square matrix products as one would first write them, for tools/nn8_build/matmul_bench.py to
// compare with. It is only ever built as a native module for a Pico, and is never shipped.

#ifdef NN8_BASELINES

#include "../binding.h"
#include "../buffers.h"

#define PRODUCT(name, item, total, setup, multiply_add) \
    static mp_obj_t name(size_t n_args, const mp_obj_t *args) { \
        const item *a = buffer_start(args[0]), *b = buffer_start(args[1]); \
        total *result = buffer_start(args[2]); \
        int size = binding_int(args[3]); \
        setup; \
        for (int i = 0; i < size; i++) { \
            for (int j = 0; j < size; j++) { \
                total sum = 0; \
                for (int k = 0; k < size; k++) { \
                    item x = a[i * size + k], y = b[k * size + j]; \
                    sum = multiply_add; \
                } \
                result[i * size + j] = sum; \
            } \
        } \
        return mp_const_none; \
    }

// The Pico SDK sends float arithmetic to the boot ROM, which is quicker than libgcc.
typedef float operation(float, float);
enum { ROM_ADD = 0, ROM_MULTIPLY = 2 };

static operation *const *rom_floats(void) {
    const uint16_t *volatile header = (const uint16_t *)0x16;
    void *(*look_up)(uintptr_t table, uint32_t code) = (void *)(uintptr_t)header[1];
    return look_up(header[0], 'S' | 'F' << 8);
}

PRODUCT(libgcc_float, float, float, , sum + x * y)
PRODUCT(rom_float, float, float, operation *const *rom = rom_floats(),
        rom[ROM_ADD](sum, rom[ROM_MULTIPLY](x, y)))
PRODUCT(int8, int8_t, int32_t, , sum + x * y)

#define FUNCTIONS(F) \
    F(MP_QSTR_libgcc_float, libgcc_float, 4, 4) \
    F(MP_QSTR_rom_float, rom_float, 4, 4) \
    F(MP_QSTR_int8, int8, 4, 4)
BINDING_MODULE(MP_QSTR_baselines, baselines_module, FUNCTIONS)

#else
typedef int nn8_no_baselines;  // C forbids an empty file.
#endif

// The `_nn8_sums` module: the native kernels of lib/nn8/layers/sums.py.

#include "../binding.h"
#include "../buffers.h"
#include "sums.h"

static mp_obj_t product(size_t n_args, const mp_obj_t *args) {
    (void)n_args;
    nn8_matrix_product(buffer_start(args[0]), buffer_start(args[1]), buffer_start(args[2]),
                       buffer_start(args[3]), buffer_start(args[4]));
    return mp_const_none;
}

static mp_obj_t requantize(size_t n_args, const mp_obj_t *args) {
    (void)n_args;
    nn8_requantize_rows(buffer_start(args[0]), buffer_start(args[1]), buffer_start(args[2]),
                        buffer_start(args[3]));
    return mp_const_none;
}

#define FUNCTIONS(F) \
    F(MP_QSTR_product, product, 5, 5) \
    F(MP_QSTR_requantize, requantize, 4, 4) \
    F(MP_QSTR_size_of, buffer_size, 1, 1) \
    F(MP_QSTR_holds_floats, buffer_holds_floats, 1, 1)
BINDING_MODULE(MP_QSTR__nn8_sums, nn8_sums_module, FUNCTIONS)

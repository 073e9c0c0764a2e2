// The `_q16` module: the native kernels of lib/nn8/fixed.

#include "../binding.h"
#include "../buffers.h"
#include "q16.h"

static mp_obj_t one(size_t n_args, const mp_obj_t *args) {
    int32_t a = mp_obj_get_int_truncated(args[1]), b = mp_obj_get_int_truncated(args[2]);
    (void)n_args;
    q16_each(binding_int(args[0]), &a, &b, &a, 1, 0);
    return mp_obj_new_int(a);
}

// Checking two numbers in Python takes far longer than their arithmetic.
static mp_obj_t quick(size_t n_args, const mp_obj_t *args) {
    for (int i = 1; i < 3; i++) {
        if (!mp_obj_is_small_int(args[i]) || binding_int(args[i]) != (int32_t)binding_int(args[i])) {
            return mp_const_none;
        }
    }
    return binding_int(args[0]) == Q16_DIVIDE && !binding_int(args[2]) ? mp_const_none : one(n_args, args);
}

static mp_obj_t each(size_t n_args, const mp_obj_t *args) {
    mp_buffer_info_t b;
    bool is_array = mp_get_buffer(args[2], &b, MP_BUFFER_READ);
    int32_t number = is_array ? 0 : mp_obj_get_int_truncated(args[2]);
    (void)n_args;
    q16_each(binding_int(args[0]), buffer_start(args[1]), is_array ? b.buf : &number, buffer_start(args[3]),
             binding_int(args[4]), is_array);
    return mp_const_none;
}

static mp_obj_t find_zero(size_t n_args, const mp_obj_t *args) {
    const int32_t *values = buffer_start(args[0]);
    mp_int_t count = binding_int(args[1]), at = 0;
    (void)n_args;
    while (at < count && values[at]) {
        at++;
    }
    return MP_OBJ_NEW_SMALL_INT(at < count ? at : -1);
}

static mp_obj_t matmul(size_t n_args, const mp_obj_t *args) {
    (void)n_args;
    q16_matmul(buffer_start(args[0]), buffer_start(args[1]), buffer_start(args[2]), binding_int(args[3]),
               binding_int(args[4]), binding_int(args[5]));
    return mp_const_none;
}

static mp_obj_t conv2d(size_t n_args, const mp_obj_t *args) {
    q16_geometry shape = {
        binding_int(args[3]), binding_int(args[4]), binding_int(args[5]), binding_int(args[6]),
        binding_int(args[7]),
    };
    (void)n_args;
    q16_conv2d(buffer_start(args[0]), buffer_start(args[1]), buffer_start(args[2]), &shape);
    return mp_const_none;
}

#define FUNCTIONS(F) \
    F(MP_QSTR_one, one, 3, 3) \
    F(MP_QSTR_quick, quick, 3, 3) \
    F(MP_QSTR_each, each, 5, 5) \
    F(MP_QSTR_find_zero, find_zero, 2, 2) \
    F(MP_QSTR_matmul, matmul, 6, 6) \
    F(MP_QSTR_conv2d, conv2d, 8, 8) \
    F(MP_QSTR_size_of, buffer_size, 1, 1) \
    F(MP_QSTR_holds_floats, buffer_holds_floats, 1, 1)
BINDING_MODULE(MP_QSTR__q16, q16_module, FUNCTIONS)

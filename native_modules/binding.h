// Lets a module's binding.c be written once and built both as a native .mpy and as a user C module.
//
//     #include "../binding.h"
//
//     static mp_obj_t add(size_t n_args, const mp_obj_t *args) {
//         return mp_obj_new_int(binding_int(args[0]) + binding_int(args[1]));
//     }
//
//     // Python name, C function, fewest and most arguments.
//     #define FUNCTIONS(F) F(MP_QSTR_add, add, 2, 2)
//     BINDING_MODULE(MP_QSTR__demo, demo_module, FUNCTIONS)
//
// Spell out each MP_QSTR_ name in binding.c: the .mpy linker finds them by scanning its text.
// Use only what py/dynruntime.h offers, which is a subset of py/runtime.h.

#ifndef NN8_BINDING_H
#define NN8_BINDING_H

#ifdef MICROPY_ENABLE_DYNRUNTIME
#include "py/dynruntime.h"
#else
#include "py/runtime.h"
#endif

// Small integers, the usual case, are read without a call into the runtime.
static inline mp_int_t binding_int(mp_obj_t value) {
    return mp_obj_is_small_int(value) ? MP_OBJ_SMALL_INT_VALUE(value) : (mp_int_t)mp_obj_get_int(value);
}

#define BINDING_DEFINE_(name, function, fewest, most) \
    static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(function##_obj, fewest, most, function);

#ifdef MICROPY_ENABLE_DYNRUNTIME

// The compiler may call these to fill or copy a struct, and a native .mpy has no libc.
void *memset(void *to, int value, size_t size) {
    return mp_fun_table.memset_(to, value, size);
}

void *memcpy(void *to, const void *from, size_t size) {
    return mp_fun_table.memmove_(to, from, size);
}

#define BINDING_EXPORT_(name, function, fewest, most) \
    mp_store_global(name, MP_OBJ_FROM_PTR(&function##_obj));

#define BINDING_MODULE(name, module, FUNCTIONS) \
    FUNCTIONS(BINDING_DEFINE_) \
    mp_obj_t mpy_init(mp_obj_fun_bc_t *self, size_t n_args, size_t n_kw, mp_obj_t *args) { \
        MP_DYNRUNTIME_INIT_ENTRY \
        FUNCTIONS(BINDING_EXPORT_) \
        MP_DYNRUNTIME_INIT_EXIT \
    }

#else

#define BINDING_EXPORT_(name, function, fewest, most) \
    {MP_ROM_QSTR(name), MP_ROM_PTR(&function##_obj)},

#define BINDING_MODULE(name, module, FUNCTIONS) \
    FUNCTIONS(BINDING_DEFINE_) \
    static const mp_rom_map_elem_t module##_table[] = { \
        {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(name)}, \
        FUNCTIONS(BINDING_EXPORT_) \
    }; \
    static MP_DEFINE_CONST_DICT(module##_globals, module##_table); \
    const mp_obj_module_t module = { \
        .base = {&mp_type_module}, \
        .globals = (mp_obj_dict_t *)&module##_globals, \
    }; \
    MP_REGISTER_MODULE(name, module);

#endif

#endif

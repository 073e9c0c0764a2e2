// The `_nn8_operands` module: the quick way through lib/nn8/direct/operands.py, whose checks take longer
// than a small layer. It need only say yes to the usual calls. Python decides the rest, and words the errors.

#include "../binding.h"

// A need is a size in bytes times NEED_BYTE, plus these.
enum { INT32S = 1, FLOATS = 2, BYTES = 4, IN_PLACE = 8, NEED_BYTE = 16 };
enum { BYTEARRAY = 1 };  // MicroPython's typecode for one.

static bool meets(mp_obj_t data, mp_uint_t need, mp_buffer_info_t *info, mp_uint_t access) {
    if (!mp_get_buffer(data, info, access) || info->len != need / NEED_BYTE) {
        return false;
    }
    int type = info->typecode;
    return need & (type == 'i' ? INT32S : type == 'f' ? FLOATS : (type == 'b' || type == 'B' || type == BYTEARRAY) * BYTES);
}

static bool is_apart(const mp_buffer_info_t *source, const mp_buffer_info_t *result, bool in_place) {
    uintptr_t gap = (uintptr_t)result->buf - (uintptr_t)source->buf;
    return (gap >= source->len && -gap >= result->len) || (in_place && !gap && source->len == result->len);
}

// fit(source, other, result, and a need for each). A need of 0 is met by anything.
static mp_obj_t fit(size_t n_args, const mp_obj_t *args) {
    mp_buffer_info_t source, result;
    const mp_obj_t *needs = args + 3;
    (void)n_args;
    bool fits = meets(args[2], binding_int(needs[2]), &result, MP_BUFFER_WRITE);
    for (int i = 0; i < 2 && fits; i++) {
        mp_uint_t need = binding_int(needs[i]);
        fits = !need || (meets(args[i], need, &source, MP_BUFFER_READ) &&
                         is_apart(&source, &result, binding_int(needs[2]) & IN_PLACE));
    }
    return fits ? mp_const_true : mp_const_false;
}

#define FUNCTIONS(F) F(MP_QSTR_fit, fit, 6, 6)
BINDING_MODULE(MP_QSTR__nn8_operands, nn8_operands_module, FUNCTIONS)

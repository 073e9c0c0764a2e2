// The `_nn8` module: the engine as a back end. lib/nn8/backends.py describes its functions.

#include "../binding.h"
#include "../buffers.h"
#include "nn8.h"

static void *start_of(mp_obj_t buffer, size_t *size) {
    mp_buffer_info_t info;
    mp_get_buffer_raise(buffer, &info, MP_BUFFER_READ);
    *size = info.len;
    return info.buf;
}

static mp_obj_t *items_of(mp_obj_t spaces) {
    size_t count;
    mp_obj_t *items;
    mp_obj_get_array(spaces, &count, &items);
    if (count != NN8_SPACES) {
        mp_raise_ValueError(MP_ERROR_TEXT("spaces"));
    }
    return items;
}

static void find_spaces(mp_obj_t list, uint8_t **spaces) {
    mp_obj_t *items = items_of(list), none = mp_const_none;
    size_t size;
    for (int i = 0; i < NN8_SPACES; i++) {
        spaces[i] = items[i] == none ? NULL : start_of(items[i], &size);
    }
}

static uint8_t *address(mp_obj_t *spaces, mp_obj_t operand) {
    size_t size;
    mp_int_t at = binding_int(operand);
    return (uint8_t *)start_of(spaces[at & (NN8_SPACES - 1)], &size) + (at >> 3);
}

static mp_obj_t version(size_t n_args, const mp_obj_t *args) {
    (void)n_args, (void)args;
    return MP_OBJ_NEW_SMALL_INT(NN8_VERSION);
}

static mp_obj_t run(size_t n_args, const mp_obj_t *args) {
    uint8_t *spaces[NN8_SPACES];
    size_t size;
    const int32_t *steps = start_of(args[0], &size);
    (void)n_args;
    find_spaces(args[1], spaces);
    nn8_run(steps, size >> 2, spaces, binding_int(args[2]));
    return mp_const_none;
}

// A stand-in for Model.run that needs no bytecode, which would take a quarter of a small network's
// time. It carries its own type, so that one definition serves a .mpy and a user module alike.
typedef struct {
    mp_obj_base_t base;
    uint8_t *spaces[NN8_SPACES], *input;
    const int32_t *steps;
    const uint8_t *guarded;
    size_t step_bytes, input_size;
    mp_obj_t arguments[6];  // Those of `bind`, held to keep their buffers alive.
    mp_obj_full_type_t type;
} bound_run;

static mp_obj_t call_bound(mp_obj_t self, size_t n_args, size_t n_kw, const mp_obj_t *args) {
    const bound_run *bound = MP_OBJ_TO_PTR(self);
    mp_buffer_info_t data;
    int has_data = n_args && args[0] != mp_const_none;
    if (*bound->guarded || n_kw || n_args > 1 ||
        (has_data && !(mp_get_buffer(args[0], &data, MP_BUFFER_READ) && data.len == bound->input_size))) {
        return mp_call_function_n_kw(bound->arguments[5], n_args, n_kw, args);
    }
    if (has_data) {
        nn8_move(bound->input, data.buf, data.len);
    }
    nn8_run(bound->steps, bound->step_bytes >> 2, bound->spaces, 0);
    return mp_const_none;
}

static mp_obj_t bind(size_t n_args, const mp_obj_t *args) {
    bound_run *bound = m_malloc(sizeof *bound);
    size_t size;
    nn8_fill(bound, 0, sizeof *bound);
    nn8_move(bound->arguments, args, n_args * sizeof *args);
    bound->steps = start_of(args[0], &bound->step_bytes);
    find_spaces(args[1], bound->spaces);
    bound->input = nn8_address(bound->spaces, binding_int(args[2]));
    bound->input_size = binding_int(args[3]);
    bound->guarded = start_of(args[4], &size);
    bound->base.type = (mp_obj_type_t *)&bound->type;
    bound->type.base.type = &mp_type_type;
    bound->type.name = MP_QSTR_run;
    MP_OBJ_TYPE_SET_SLOT(&bound->type, call, call_bound, 0);
    return MP_OBJ_FROM_PTR(bound);
}

static mp_obj_t run_part(size_t n_args, const mp_obj_t *args) {
    uint8_t *spaces[NN8_SPACES];
    size_t size;
    const int32_t *steps = start_of(args[0], &size);
    nn8_part part;
    (void)n_args;
    find_spaces(args[2], spaces);
    part.first = binding_int(args[3]), part.last = binding_int(args[4]);
    part.first_channel = binding_int(args[5]), part.last_channel = binding_int(args[6]);
    nn8_run_part(steps + binding_int(args[1]), spaces, &part);
    return mp_const_none;
}

static mp_obj_t move(size_t n_args, const mp_obj_t *args) {
    mp_obj_t *spaces = items_of(args[0]);
    (void)n_args;
    nn8_move(address(spaces, args[1]), address(spaces, args[2]), binding_int(args[3]));
    return mp_const_none;
}

static mp_obj_t same(size_t n_args, const mp_obj_t *args) {
    mp_obj_t *spaces = items_of(args[0]);
    (void)n_args;
    int equal = nn8_same(address(spaces, args[1]), address(spaces, args[2]), binding_int(args[3]));
    return equal ? mp_const_true : mp_const_false;
}

static mp_obj_t store(size_t n_args, const mp_obj_t *args) {
    size_t size;
    const uint8_t *data = (uint8_t *)start_of(args[2], &size) + (n_args > 4 ? binding_int(args[4]) : 0);
    nn8_move(address(items_of(args[0]), args[1]), data, binding_int(args[3]));
    return mp_const_none;
}

static mp_obj_t digest(size_t n_args, const mp_obj_t *args) {
    size_t size;
    const uint32_t *word = start_of(args[0], &size), *end = word + (binding_int(args[1]) >> 2);
    uint32_t hash = 0;
    (void)n_args;
    do {
        hash = (hash + *word++) * 0x2545f491;
        hash = hash >> 15 | hash << 17;
    } while (word < end);
    return MP_OBJ_NEW_SMALL_INT(hash * 0x2545f491 >> 2);
}

#define FUNCTIONS(F) \
    F(MP_QSTR_version, version, 0, 0) \
    F(MP_QSTR_run, run, 3, 3) \
    F(MP_QSTR_bind, bind, 6, 6) \
    F(MP_QSTR_run_part, run_part, 7, 7) \
    F(MP_QSTR_move, move, 4, 4) \
    F(MP_QSTR_same, same, 4, 4) \
    F(MP_QSTR_digest, digest, 2, 2) \
    F(MP_QSTR_store, store, 4, 5) \
    F(MP_QSTR_size_of, buffer_size, 1, 1) \
    F(MP_QSTR_holds_floats, buffer_holds_floats, 1, 1)
BINDING_MODULE(MP_QSTR__nn8, nn8_module, FUNCTIONS)

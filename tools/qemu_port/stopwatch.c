// The _stopwatch module: counts instructions, and allocates nothing below 2^30 of them.
#include "cpu.h"
#include "py/runtime.h"

static uint64_t started;

static mp_obj_t stopwatch_start(void) {
    started = cpu_instructions();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(start_object, stopwatch_start);

static mp_obj_t stopwatch_stop(void) {
    uint64_t elapsed = cpu_instructions() - started;
    return elapsed >> 30 ? mp_obj_new_int_from_ull(elapsed) : MP_OBJ_NEW_SMALL_INT((mp_int_t)elapsed);
}
static MP_DEFINE_CONST_FUN_OBJ_0(stop_object, stopwatch_stop);

static const mp_rom_map_elem_t members[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__stopwatch)},
    {MP_ROM_QSTR(MP_QSTR_start), MP_ROM_PTR(&start_object)},
    {MP_ROM_QSTR(MP_QSTR_stop), MP_ROM_PTR(&stop_object)},
};
static MP_DEFINE_CONST_DICT(globals, members);

const mp_obj_module_t stopwatch_module = {{&mp_type_module}, (mp_obj_dict_t *)&globals};
MP_REGISTER_MODULE(MP_QSTR__stopwatch, stopwatch_module);

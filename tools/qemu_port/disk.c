// The littlefs image that QEMU loaded, as MicroPython's root file system.
#include <string.h>

#include "cpu.h"
#include "extmod/vfs.h"
#include "extmod/vfs_lfs.h"
#include "py/runtime.h"

#define BLOCK_BYTES 4096
#define PAGE_BYTES 256

static char *place(mp_obj_t block, mp_obj_t offset) {
    return disk_start + mp_obj_get_int(block) * BLOCK_BYTES + mp_obj_get_int(offset);
}

static mp_obj_t readblocks(mp_obj_t block, mp_obj_t buffer, mp_obj_t offset) {
    mp_buffer_info_t bytes;
    mp_get_buffer_raise(buffer, &bytes, MP_BUFFER_WRITE);
    memcpy(bytes.buf, place(block, offset), bytes.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_3(readblocks_object, readblocks);

static mp_obj_t writeblocks(mp_obj_t block, mp_obj_t buffer, mp_obj_t offset) {
    mp_buffer_info_t bytes;
    mp_get_buffer_raise(buffer, &bytes, MP_BUFFER_READ);
    memcpy(place(block, offset), bytes.buf, bytes.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_3(writeblocks_object, writeblocks);

static mp_obj_t ioctl(mp_obj_t request, mp_obj_t argument) {
    switch (mp_obj_get_int(request)) {
    case MP_BLOCKDEV_IOCTL_BLOCK_COUNT:
        return MP_OBJ_NEW_SMALL_INT(DISK_BYTES / BLOCK_BYTES);
    case MP_BLOCKDEV_IOCTL_BLOCK_SIZE:
        return MP_OBJ_NEW_SMALL_INT(BLOCK_BYTES);
    default:
        return MP_OBJ_NEW_SMALL_INT(0);
    }
}
static MP_DEFINE_CONST_FUN_OBJ_2(ioctl_object, ioctl);

static const mp_rom_map_elem_t members[] = {
    {MP_ROM_QSTR(MP_QSTR_readblocks), MP_ROM_PTR(&readblocks_object)},
    {MP_ROM_QSTR(MP_QSTR_writeblocks), MP_ROM_PTR(&writeblocks_object)},
    {MP_ROM_QSTR(MP_QSTR_ioctl), MP_ROM_PTR(&ioctl_object)},
};
static MP_DEFINE_CONST_DICT(globals, members);
static const mp_obj_module_t device = {{&mp_type_module}, (mp_obj_dict_t *)&globals};

void mount_disk(void) {
    const mp_obj_t options[] = {
        MP_OBJ_FROM_PTR(&device),
        MP_OBJ_NEW_QSTR(MP_QSTR_readsize), MP_OBJ_NEW_SMALL_INT(PAGE_BYTES),
        MP_OBJ_NEW_QSTR(MP_QSTR_progsize), MP_OBJ_NEW_SMALL_INT(PAGE_BYTES),
    };
    mp_obj_t files = mp_call_function_n_kw(MP_OBJ_FROM_PTR(&mp_type_vfs_lfs2), 1, 2, options);
    mp_call_function_2(MP_OBJ_FROM_PTR(&mp_vfs_mount_obj), files, MP_OBJ_NEW_QSTR(MP_QSTR__slash_));
    mp_obj_list_append(mp_sys_path, mp_obj_new_str_from_cstr("/lib"));
}

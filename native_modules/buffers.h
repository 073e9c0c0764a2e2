// What Python cannot ask about a buffer without allocating. Include it after binding.h.

#ifndef NN8_BUFFERS_H
#define NN8_BUFFERS_H

static inline void *buffer_start(mp_obj_t buffer) {
    mp_buffer_info_t info;
    mp_get_buffer_raise(buffer, &info, MP_BUFFER_READ);
    return info.buf;
}

static mp_obj_t buffer_size(size_t n_args, const mp_obj_t *args) {
    mp_buffer_info_t info;
    (void)n_args;
    mp_get_buffer_raise(args[0], &info, MP_BUFFER_READ);
    return MP_OBJ_NEW_SMALL_INT(info.len);
}

static mp_obj_t buffer_holds_floats(size_t n_args, const mp_obj_t *args) {
    mp_buffer_info_t info;
    (void)n_args;
    mp_get_buffer_raise(args[0], &info, MP_BUFFER_READ);
    return info.typecode == 'f' || info.typecode == 'd' ? mp_const_true : mp_const_false;
}

#endif

// The module _kws. kws.frontend and kws.microphone are its only callers.

#include "../binding.h"
#include "frontend.h"

// The address of item `start`, having checked that the buffer reaches item `stop`.
static void *items(mp_obj_t object, mp_uint_t access, size_t size, mp_int_t start, mp_int_t stop) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(object, &buffer, access);
    if (start < 0 || stop < start || (size_t)stop > buffer.len || (size_t)stop * size > buffer.len
        || ((uintptr_t)buffer.buf & (size - 1))) {
        mp_raise_ValueError(MP_ERROR_TEXT("buffer too short or of the wrong type"));
    }
    return (uint8_t *)buffer.buf + start * size;
}

static mp_obj_t state_words(size_t n_args, const mp_obj_t *args) {
    return MP_OBJ_NEW_SMALL_INT(sizeof(kws_state) / 4);
}

// feed(state, tables, samples, start, stop, frames, offset) -> frames made
static mp_obj_t feed(size_t n_args, const mp_obj_t *args) {
    kws_state *state = items(args[0], MP_BUFFER_WRITE, 4, 0, sizeof(kws_state) / 4);
    const kws_tables *tables = items(args[1], MP_BUFFER_READ, 4, 0, offsetof(kws_tables, gains) / 4);
    mp_int_t start = binding_int(args[3]), stop = binding_int(args[4]), offset = binding_int(args[6]);
    const int16_t *samples = items(args[2], MP_BUFFER_READ, 2, start, stop);
    mp_int_t end = offset;
    for (mp_int_t held = state->filled + stop - start; held >= KWS_WINDOW; held -= state->step) {
        end += state->channels;
    }
    int8_t *frames = items(args[5], MP_BUFFER_WRITE, 1, offset, end);
    return MP_OBJ_NEW_SMALL_INT(kws_feed(state, tables, samples, stop - start, frames));
}

// condition(conditioner, words, count, samples)
static mp_obj_t condition(size_t n_args, const mp_obj_t *args) {
    mp_int_t count = binding_int(args[2]);
    kws_condition(
        items(args[0], MP_BUFFER_WRITE, 4, 0, sizeof(kws_conditioner) / 4),
        items(args[1], MP_BUFFER_READ, 4, 0, count),
        count,
        items(args[3], MP_BUFFER_WRITE, 2, 0, count));
    return mp_const_none;
}

#define FUNCTIONS(F) \
    F(MP_QSTR_state_words, state_words, 0, 0) \
    F(MP_QSTR_feed, feed, 7, 7) \
    F(MP_QSTR_condition, condition, 4, 4)
BINDING_MODULE(MP_QSTR__kws, kws_module, FUNCTIONS)

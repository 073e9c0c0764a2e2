// Mounts the disk that QEMU loaded, runs one script from it, and hands the disk back.
#include "cpu.h"
#include "py/builtin.h"
#include "py/compile.h"
#include "py/gc.h"
#include "py/runtime.h"

// nn8_host.targets.qemu knows both file names.
#define DISK_FILE "disk.img"
#define SCRIPT_FILE "_script.py"
#define HEAP_BYTES (8 << 20)
#define STACK_LIMIT (60 << 10)

static void execute(const char *path) {
    mp_lexer_t *lexer = mp_lexer_new_from_file(qstr_from_str(path));
    qstr name = lexer->source_name;
    mp_parse_tree_t tree = mp_parse(lexer, MP_PARSE_FILE_INPUT);
    mp_call_function_0(mp_compile(&tree, name, false));
}

static int exit_status(mp_obj_t exception) {
    if (!mp_obj_exception_match(exception, MP_OBJ_FROM_PTR(&mp_type_SystemExit))) {
        mp_obj_print_exception(&error_printer, exception);
        return 1;
    }
    mp_obj_t value = mp_obj_exception_get_value(exception);
    return mp_obj_is_small_int(value) ? MP_OBJ_SMALL_INT_VALUE(value) : mp_obj_is_true(value);
}

void run_micropython(void) {
    char *heap = disk_start + DISK_BYTES;
    mp_cstack_init_with_top(stack_top, STACK_LIMIT);
    gc_init(heap, heap + HEAP_BYTES);
    mp_init();
    int status = 0;
    nlr_buf_t nlr;
    if (nlr_push(&nlr) == 0) {
        mount_disk();
        execute(SCRIPT_FILE);
        nlr_pop();
    } else {
        status = exit_status(MP_OBJ_FROM_PTR(nlr.ret_val));
    }
    gc_sweep_all(); // Closes the files that the script left open.
    host_save(DISK_FILE, disk_start, DISK_BYTES);
    host_exit(status);
}

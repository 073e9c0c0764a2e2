// A Node add-on that runs common Thumb instructions on plain memory, many times faster than
// rp2040js and with its cycle costs. It stops before anything else (a peripheral, a special
// register, an unaligned address), which rp2040js then executes. A test compares the two.

#include <node_api.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { ROM_SIZE = 0x4000, SRAM_SIZE = 264 * 1024, PROFILED_FLASH = 2 * 1024 * 1024 };
enum { SP = 13, LR = 14, PC = 15 };
enum { CACHE_SETS = 1024 };  // The XIP cache: 16 KB, two ways, lines of eight bytes.

// Shared with pico.mjs as a Uint32Array.
typedef struct {
    uint32_t flags, budget, cycles, misses, profiling;
} state_t;

static state_t *state;
static uint32_t *registers;
static uint8_t *rom, *sram, *flash;
static double *profile;  // Cycles by halfword: SRAM, then flash, then ROM.
static uint32_t cache[CACHE_SETS][2];

static inline void touch_cache(uint32_t address) {
    uint32_t line = address >> 3, *ways = cache[line % CACHE_SETS];
    if (ways[0] != line) {
        state->misses += ways[1] != line;
        ways[1] = ways[0];
        ways[0] = line;
    }
}

// These give NULL unless `size` bytes are plain memory, aligned to their elements.
static inline uint8_t *writable(uint32_t address, uint32_t size, uint32_t element) {
    uint32_t offset = address - 0x20000000;
    return offset <= SRAM_SIZE - size && address % element == 0 ? sram + offset : NULL;
}

static inline const uint8_t *readable(uint32_t address, uint32_t size, uint32_t element) {
    if (address % element) {
        return NULL;
    }
    if (address - 0x10000000 <= 0x1000000 - size) {
        for (uint32_t line = address & ~7u; line < address + size; line += 8) {
            touch_cache(line);
        }
        return flash + (address - 0x10000000);
    }
    return address <= ROM_SIZE - size ? rom + address : writable(address, size, element);
}

static inline uint32_t load(const uint8_t *from, uint32_t size) {
    uint32_t value = 0;
    memcpy(&value, from, size);
    return value;
}

static inline bool holds(uint32_t condition, bool n, bool z, bool c, bool v) {
    bool result;
    switch (condition >> 1) {
        case 0: result = z; break;
        case 1: result = c; break;
        case 2: result = n; break;
        case 3: result = v; break;
        case 4: result = c && !z; break;
        case 5: result = n == v; break;
        default: result = n == v && !z; break;
    }
    return result != (condition & 1);
}

static void charge(uint32_t pc, uint32_t cycles) {
    uint32_t offset = pc & 0xffffff;
    uint32_t base = pc >> 28 == 2 ? 0 : pc >> 28 == 1 ? SRAM_SIZE : SRAM_SIZE + PROFILED_FLASH;
    if (offset < PROFILED_FLASH) {
        profile[(base + offset) / 2] += cycles;
    }
}

#define LOW(shift) r[op >> (shift) & 7]
#define IMM5 (op >> 6 & 31)
#define IMM8 (op & 255)
#define SET_NZ(value) (result = (value), n = result >> 31, z = !result, result)
#define ADD(left, right, carry) \
    (a = (left), b = (right), wide = (uint64_t)a + b + (carry), c = wide >> 32, \
     v = ((a ^ (uint32_t)wide) & (b ^ (uint32_t)wide)) >> 31, SET_NZ((uint32_t)wide))
#define SUB(left, right) ADD(left, ~(uint32_t)(right), 1)
#define LOAD(target, type, address) \
    if (!(from = readable(address, sizeof(type), sizeof(type)))) { goto stop; } \
    target = (type)load(from, sizeof(type)); \
    cost = 2; \
    break
#define STORE(source, size, address) \
    if (!(to = writable(address, size, size))) { goto stop; } \
    memcpy(to, &source, size); \
    cost = 2; \
    break
// rp2040js returns from exceptions, and reports a jump that lacks the Thumb bit.
#define IS_PLAIN_JUMP(address) ((address) & 1 && (address) >> 28 != 15)

static napi_value run(napi_env env, napi_callback_info info) {
    (void)env, (void)info;
    uint32_t r[16];
    memcpy(r, registers, sizeof r);
    uint32_t pc = r[PC] & ~1u, cycles = 0, budget = state->budget, profiling = state->profiling;
    bool n = state->flags & 8, z = state->flags & 4, c = state->flags & 2, v = state->flags & 1;

    while (cycles < budget) {
        const uint8_t *from = readable(pc, 2, 2);
        if (!from) {
            break;
        }
        uint32_t op = load(from, 2), next = pc + 2, cost = 1, result, a, b;
        uint64_t wide;
        uint8_t *to;
        // Cases are the top ten bits, which is as far as any instruction needs decoding.
        #define TOP(bits, width) (bits) << (10 - (width)) ... (((bits) + 1) << (10 - (width))) - 1
        switch (op >> 6) {
            case 0: LOW(0) = SET_NZ(LOW(3)); break;
            case 1 ... 31: wide = (uint64_t)LOW(3) << IMM5; goto shifted_left;
            case TOP(0x01, 5): wide = (uint64_t)LOW(3) << 32 >> (IMM5 ? IMM5 : 32); goto shifted_right;
            case TOP(0x02, 5): wide = (int64_t)((uint64_t)LOW(3) << 32) >> (IMM5 ? IMM5 : 32); goto shifted_right;
            case TOP(0x0c, 7): LOW(0) = ADD(LOW(3), LOW(6), 0); break;
            case TOP(0x0d, 7): LOW(0) = SUB(LOW(3), LOW(6)); break;
            case TOP(0x0e, 7): LOW(0) = ADD(LOW(3), op >> 6 & 7, 0); break;
            case TOP(0x0f, 7): LOW(0) = SUB(LOW(3), op >> 6 & 7); break;
            case TOP(0x04, 5): LOW(8) = SET_NZ(IMM8); break;
            case TOP(0x05, 5): (void)SUB(LOW(8), IMM8); break;
            case TOP(0x06, 5): LOW(8) = ADD(LOW(8), IMM8, 0); break;
            case TOP(0x07, 5): LOW(8) = SUB(LOW(8), IMM8); break;

            case 0x100: LOW(0) = SET_NZ(LOW(0) & LOW(3)); break;
            case 0x101: LOW(0) = SET_NZ(LOW(0) ^ LOW(3)); break;
            case 0x102 ... 0x104:
                if ((a = LOW(3) & 255) > 32) { goto stop; }
                if (!a) { (void)SET_NZ(LOW(0)); break; }
                if (op >> 6 == 0x102) { wide = (uint64_t)LOW(0) << a; goto shifted_left; }
                wide = (uint64_t)LOW(0) << 32;
                wide = op >> 6 == 0x103 ? wide >> a : (uint64_t)((int64_t)wide >> a);
            shifted_right: c = wide >> 31 & 1; LOW(0) = SET_NZ(wide >> 32); break;
            shifted_left: c = wide >> 32 & 1; LOW(0) = SET_NZ((uint32_t)wide); break;
            case 0x105: LOW(0) = ADD(LOW(0), LOW(3), c); break;
            case 0x106: LOW(0) = ADD(LOW(0), ~LOW(3), c); break;
            case 0x107:
                a = LOW(3) & 255;
                LOW(0) = SET_NZ(LOW(0) >> (a & 31) | LOW(0) << (-a & 31));
                c = a ? n : c;
                break;
            case 0x108: (void)SET_NZ(LOW(0) & LOW(3)); break;
            case 0x109: LOW(0) = SUB(0, LOW(3)); break;
            case 0x10a: (void)SUB(LOW(0), LOW(3)); break;
            case 0x10b: (void)ADD(LOW(0), LOW(3), 0); break;
            case 0x10c: LOW(0) = SET_NZ(LOW(0) | LOW(3)); break;
            case 0x10d: LOW(0) = SET_NZ(LOW(0) * LOW(3)); break;
            case 0x10e: LOW(0) = SET_NZ(LOW(0) & ~LOW(3)); break;
            case 0x10f: LOW(0) = SET_NZ(~LOW(3)); break;

            case TOP(0x44, 8):  // add and mov, with high registers
            case TOP(0x46, 8):
                r[PC] = pc + 4;
                a = (op >> 4 & 8) | (op & 7);
                b = r[op >> 3 & 15] + (op & 0x200 ? 0 : r[a]);
                if (a == PC) { next = b & ~1u; cost = 2; }
                r[a] = a == SP ? b & ~3u : b;
                break;
            case TOP(0x45, 8): (void)SUB(r[(op >> 4 & 8) | (op & 7)], r[op >> 3 & 15]); break;
            case TOP(0x47, 8):  // bx and blx
                a = r[op >> 3 & 15];
                if ((op >> 3 & 15) == PC || !IS_PLAIN_JUMP(a)) { goto stop; }
                if (op & 0x80) { r[LR] = next | 1; }
                next = a - 1;
                cost = 2;
                break;

            case TOP(0x09, 5): LOAD(LOW(8), uint32_t, ((pc + 4) & ~3u) + IMM8 * 4);
            case TOP(0x28, 7): STORE(LOW(0), 4, LOW(3) + LOW(6));
            case TOP(0x29, 7): STORE(LOW(0), 2, LOW(3) + LOW(6));
            case TOP(0x2a, 7): STORE(LOW(0), 1, LOW(3) + LOW(6));
            case TOP(0x2b, 7): LOAD(LOW(0), int8_t, LOW(3) + LOW(6));
            case TOP(0x2c, 7): LOAD(LOW(0), uint32_t, LOW(3) + LOW(6));
            case TOP(0x2d, 7): LOAD(LOW(0), uint16_t, LOW(3) + LOW(6));
            case TOP(0x2e, 7): LOAD(LOW(0), uint8_t, LOW(3) + LOW(6));
            case TOP(0x2f, 7): LOAD(LOW(0), int16_t, LOW(3) + LOW(6));
            case TOP(0x0c, 5): STORE(LOW(0), 4, LOW(3) + IMM5 * 4);
            case TOP(0x0d, 5): LOAD(LOW(0), uint32_t, LOW(3) + IMM5 * 4);
            case TOP(0x0e, 5): STORE(LOW(0), 1, LOW(3) + IMM5);
            case TOP(0x0f, 5): LOAD(LOW(0), uint8_t, LOW(3) + IMM5);
            case TOP(0x10, 5): STORE(LOW(0), 2, LOW(3) + IMM5 * 2);
            case TOP(0x11, 5): LOAD(LOW(0), uint16_t, LOW(3) + IMM5 * 2);
            case TOP(0x12, 5): STORE(LOW(8), 4, r[SP] + IMM8 * 4);
            case TOP(0x13, 5): LOAD(LOW(8), uint32_t, r[SP] + IMM8 * 4);
            case TOP(0x14, 5): LOW(8) = ((pc + 4) & ~3u) + IMM8 * 4; break;
            case TOP(0x15, 5): LOW(8) = r[SP] + IMM8 * 4; break;
            case TOP(0x160, 9): r[SP] += (op & 127) * 4; break;
            case TOP(0x161, 9): r[SP] -= (op & 127) * 4; break;
            case 0x2c8: LOW(0) = (int16_t)LOW(3); break;
            case 0x2c9: LOW(0) = (int8_t)LOW(3); break;
            case 0x2ca: LOW(0) = (uint16_t)LOW(3); break;
            case 0x2cb: LOW(0) = (uint8_t)LOW(3); break;
            case 0x2e8: LOW(0) = __builtin_bswap32(LOW(3)); break;
            case 0x2e9: LOW(0) = (LOW(3) >> 8 & 0x00ff00ff) | (LOW(3) << 8 & 0xff00ff00); break;
            case 0x2eb: LOW(0) = (int16_t)__builtin_bswap16(LOW(3)); break;

            #define EACH_LISTED(i) for (uint32_t list = IMM8, i; list && (i = __builtin_ctz(list), 1); list &= list - 1, cost++)
            case TOP(0x5a, 7):  // push
                a = 4 * __builtin_popcount(op & 511);
                if (!(to = writable(r[SP] - a, a, 4))) { goto stop; }
                EACH_LISTED(i) { memcpy(to, &r[i], 4); to += 4; }
                if (op & 256) { memcpy(to, &r[LR], 4); }
                r[SP] -= a;
                break;
            case TOP(0x5e, 7):  // pop
                a = 4 * __builtin_popcount(op & 511);
                if (!(from = writable(r[SP], a, 4))) { goto stop; }
                if (op & 256) {
                    b = load(from + a - 4, 4);
                    if (!IS_PLAIN_JUMP(b)) { goto stop; }
                    next = b - 1;
                    cost = 3;
                }
                EACH_LISTED(i) { r[i] = load(from, 4); from += 4; }
                r[SP] += a;
                break;
            case TOP(0x18, 5):  // stm
                a = 4 * __builtin_popcount(IMM8);
                if (op >> (op >> 8 & 7) & 1 || !(to = writable(LOW(8), a, 4))) { goto stop; }
                EACH_LISTED(i) { memcpy(to, &r[i], 4); to += 4; }
                LOW(8) += a;
                break;
            case TOP(0x19, 5):  // ldm
                a = 4 * __builtin_popcount(IMM8);
                if (!(from = readable(LOW(8), a, 4))) { goto stop; }
                LOW(8) += a;
                EACH_LISTED(i) { r[i] = load(from, 4); from += 4; }
                break;

            case 0x340 ... 0x377:  // conditional branches
                if (holds(op >> 8 & 15, n, z, c, v)) { next = pc + 4 + (int8_t)op * 2; cost = 2; }
                break;
            case TOP(0x1c, 5): next = pc + 4 + ((int32_t)(op << 21) >> 20); cost = 2; break;
            case TOP(0x1e, 5):  // bl, within the 4 MB that compilers for this CPU use
                if (!(from = readable(next, 2, 2)) || (a = load(from, 2)) >> 11 != 31) { goto stop; }
                r[LR] = (pc + 4) | 1;
                next = pc + 4 + ((int32_t)(op << 21) >> 9) + (a & 0x7ff) * 2;
                cost = 3;
                break;
            default: goto stop;
        }
        if (profiling) {
            charge(pc, cost);
        }
        cycles += cost;
        pc = next;
    }

stop:
    r[PC] = pc;
    memcpy(registers, r, sizeof r);
    state->flags = n << 3 | z << 2 | c << 1 | v;
    state->cycles = cycles;
    return NULL;
}

// attach(state, registers, rom, sram, flash, profile): typed arrays that the caller keeps alive.
static napi_value attach(napi_env env, napi_callback_info info) {
    void **slots[] = {(void **)&state, (void **)&registers, (void **)&rom,
                      (void **)&sram,  (void **)&flash,     (void **)&profile};
    napi_value arrays[6];
    size_t count = 6;
    napi_get_cb_info(env, info, &count, arrays, NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        napi_get_typedarray_info(env, arrays[i], NULL, NULL, slots[i], NULL, NULL);
    }
    return NULL;
}

// charge(pc, cycles): adds to the profile an instruction that rp2040js executed.
static napi_value charge_slow(napi_env env, napi_callback_info info) {
    napi_value values[2];
    size_t count = 2;
    uint32_t pc, cycles;
    napi_get_cb_info(env, info, &count, values, NULL, NULL);
    napi_get_value_uint32(env, values[0], &pc);
    napi_get_value_uint32(env, values[1], &cycles);
    charge(pc, cycles);
    return NULL;
}

NAPI_MODULE_INIT() {
    napi_property_descriptor functions[] = {
        {.utf8name = "attach", .method = attach},
        {.utf8name = "charge", .method = charge_slow},
        {.utf8name = "run", .method = run},
    };
    napi_define_properties(env, exports, 3, functions);
    return exports;
}

# A small MicroPython for QEMU. nn8_build.qemu sets MPY_DIR, BUILD, CPU, CHIP and CROSS_COMPILE.

include $(MPY_DIR)/py/mkenv.mk
MICROPY_VFS_LFS2 = 1
include $(TOP)/py/py.mk

# Each chip's name, and where QEMU's machine has RAM for the firmware and for the heap and disk.
esp32 = ESP32 0x00100000 0x01000000
esp32s2 = ESP32S2 0x00100000 0x01000000
esp32c3 = ESP32C3 0x80000000 0x81000000
m33 = Cortex-M33 0x10000000 0x80000000

ifeq ($(CPU),xtensa)
CPU_FLAGS = -mlongcalls
CPU_SOURCES = xtensa/cpu.c xtensa/start.S xtensa/setjmp.S xtensa/libgcc_calls.S
LIBGCC = $(BUILD)/libgcc_call0.a
else ifeq ($(CPU),rv32)
CPU_FLAGS = -march=rv32imac -misa-spec=2.2 -mabi=ilp32 -specs=picolibc.specs
CPU_SOURCES = rv32/cpu.c semihosting.c
LD_FLAGS = -m elf32lriscv
else
CPU_FLAGS = -mthumb -mcpu=cortex-m33 -mfpu=fpv5-sp-d16 -mfloat-abi=hard
CPU_SOURCES = m33/cpu.c semihosting.c
endif
TOOLCHAIN_LIBGCC = $(shell $(CC) $(CPU_FLAGS) -print-libgcc-file-name)
LIBGCC ?= $(TOOLCHAIN_LIBGCC)

CFLAGS += -I. -I$(TOP) -I$(BUILD) -std=gnu99 -Os -Wall -Werror -DNDEBUG -U_FORTIFY_SOURCE
CFLAGS += -ffunction-sections -fdata-sections -fsingle-precision-constant $(CPU_FLAGS)
CFLAGS += -DMICROPY_VFS_LFS2=1 -DLFS2_NO_MALLOC -DLFS2_NO_DEBUG -DLFS2_NO_WARN -DLFS2_NO_ERROR
CFLAGS += -DLFS2_NO_ASSERT -DFFCONF_H='"lib/oofatfs/ffconf.h"'

MODULES = modbinascii moddeflate modhashlib modjson modos modrandom modtime moductypes modvfs
MODULES += vfs vfs_blockdev vfs_lfs vfs_reader
SRC_QSTR += disk.c stopwatch.c $(MODULES:%=extmod/%.c)
LIBM = $(filter-out %/thumb_vfp_sqrtf.c,$(wildcard $(TOP)/lib/libm/*.c))
SOURCES = main.c disk.c hal.c stopwatch.c $(CPU_SOURCES) $(MODULES:%=extmod/%.c) $(LIBM:$(TOP)/%=%)
SOURCES += lib/littlefs/lfs2.c lib/littlefs/lfs2_util.c
SOURCES += shared/libc/printf.c shared/libc/string0.c shared/libc/__errno.c
OBJ = $(PY_CORE_O) $(addprefix $(BUILD)/,$(addsuffix .o,$(basename $(SOURCES))))

$(BUILD)/shared/libc/string0.o: CFLAGS += -fno-builtin -fno-tree-loop-distribute-patterns
$(BUILD)/lib/%.o: CFLAGS += -w

# Only modsys.c holds the chip's name, so chips with one CPU share every other object.
$(BUILD)/$(CHIP).elf: $(OBJ) $(LIBGCC) link.ld
	$(Q)$(CC) $(CFLAGS) -DMICROPY_HW_MCU_NAME='"$(word 1,$($(CHIP)))"' \
	    -c $(TOP)/py/modsys.c -o $(BUILD)/$(CHIP).o
	$(Q)$(LD) $(LD_FLAGS) --gc-sections --no-warn-rwx-segments -z noexecstack \
	    --defsym firmware_start=$(word 2,$($(CHIP))) --defsym disk_start=$(word 3,$($(CHIP))) \
	    -T link.ld $(BUILD)/$(CHIP).o $(filter-out %/modsys.o,$(OBJ)) $(LIBGCC) -o $@

# See xtensa/libgcc_calls.S.
$(BUILD)/libgcc_call0.a: | $(HEADER_BUILD)
	$(Q)$(OBJCOPY) --prefix-symbols=call0 --remove-section=.xtensa.info $(TOOLCHAIN_LIBGCC) $@

include $(TOP)/py/mkrules.mk

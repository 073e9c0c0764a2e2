# Builds libnn8.a from the engine and every model in this folder. For another CPU:
#
#     make CC=arm-none-eabi-gcc AR=arm-none-eabi-ar CFLAGS="-O2 -mthumb -mcpu=cortex-m0plus"
#
# Run `make clean` before changing those. Add -DNN8_MAC16 for an ESP32 or an ESP32-S3, but not an S2.
# Link with -Wl,--gc-sections, which drops the kernels that your models do not use.

CFLAGS ?= -O2 -Wall -Wextra
NN8_FLAGS := -std=c99 -ffreestanding -ffunction-sections -fdata-sections

FOLDERS := . nn8 nn8/cpu nn8/cpu/*
SOURCES := $(wildcard $(FOLDERS:%=%/*.c) $(FOLDERS:%=%/*.S))
HEADERS := $(wildcard $(FOLDERS:%=%/*.h) $(FOLDERS:%=%/*.inc))
OBJECTS := $(SOURCES:%=objects/%.o)

libnn8.a: $(OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

objects/%.o: % $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(NN8_FLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

.PHONY: clean
clean:
	rm -f libnn8.a $(OBJECTS)

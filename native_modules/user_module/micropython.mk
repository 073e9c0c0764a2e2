# Builds every module into a make-based port: USER_C_MODULES=.../native_modules
# Such ports look for this file one folder down, which is why it has a folder to itself.

NN8_BINDINGS := $(wildcard $(USER_C_MODULES)/*/binding.c)
NN8_FOLDERS := $(patsubst %/binding.c,%,$(NN8_BINDINGS))
NN8_CORE := $(filter-out $(NN8_BINDINGS),$(shell find $(NN8_FOLDERS) -name '*.c'))

SRC_USERMOD_C += $(NN8_BINDINGS)
SRC_USERMOD_LIB_C += $(NN8_CORE)
SRC_USERMOD_LIB_ASM += $(shell find $(NN8_FOLDERS) -name '*.S')

$(NN8_CORE:$(USER_C_MODULES)/%.c=$(BUILD)/%.o): CFLAGS += -O2

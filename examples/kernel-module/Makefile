# Builds target/module/damage.ko for x86-64. It needs a Rust toolchain with rust-src.
#
#   make KDIR=KERNEL_HEADERS BINDINGS=STRIDEKIT/bindings/c

KDIR ?= /lib/modules/$(shell uname -r)/build
BINDINGS ?= ../../bindings/c

# The functions that the module may call. The linker drops whatever these do not reach.
ENTRIES := stridekit_blit stridekit_copy stridekit_orient_rect stridekit_reduce \
	stridekit_status_message

CONFIGURATION := $(KDIR)/include/config/auto.conf
ifeq ($(wildcard $(CONFIGURATION)),)
$(error $(CONFIGURATION) is missing: set KDIR to the headers of a configured kernel)
endif
include $(CONFIGURATION)

ifndef CONFIG_X86_64
$(error the kernel in $(KDIR) lacks CONFIG_X86_64, and this builds the library for x86-64 only)
endif
ifneq ($(CONFIG_CFI_CLANG)$(CONFIG_CFI),)
$(error the kernel in $(KDIR) has CONFIG_CFI or CONFIG_CFI_CLANG, and the library would lack \
	the type checks that these put on indirect calls)
endif

# The target already has the kernel's code model, no red zone and no vector registers. These give
# the relocations that the module loader knows.
flags-y := -Crelocation-model=static -Zplt=yes
# Jump tables escape indirect branch tracking, and objtool cannot always follow them. The flag
# changed its name in Rust 1.93.
flags-y += $(if $(shell rustc -C help | grep jump-tables),-Cjump-tables=no,-Zno-jump-tables)

# What the kernel asks of its own Rust code. Three options gained `MITIGATION_` in Linux 6.9.
flags-$(or $(CONFIG_MITIGATION_RETPOLINE),$(CONFIG_RETPOLINE)) += -Zretpoline-external-thunk
flags-$(or $(CONFIG_MITIGATION_RETHUNK),$(CONFIG_RETHUNK)) += -Zfunction-return=thunk-extern
flags-$(or $(CONFIG_MITIGATION_SLS),$(CONFIG_SLS)) += -Ctarget-feature=+harden-sls-ijmp,+harden-sls-ret
flags-$(CONFIG_X86_KERNEL_IBT) += -Zcf-protection=branch
flags-$(CONFIG_CALL_PADDING) += \
	-Zpatchable-function-entry=$(CONFIG_FUNCTION_PADDING_BYTES),$(CONFIG_FUNCTION_PADDING_BYTES)
flags-$(CONFIG_FRAME_POINTER) += -Cforce-frame-pointers=yes
flags-y += $(CONFIG_FUNCTION_ALIGNMENT:%=-Zmin-function-alignment=%)
KERNEL_RUSTFLAGS := $(flags-y)
# Cargo would take this in place of those flags.
unexport CARGO_ENCODED_RUSTFLAGS

# kbuild's own rule for a shipped object skips objtool, so it would lack unwind and thunk tables.
# This one follows Kbuild, where the kernel's objtool options are known. A kernel that runs objtool
# on the whole module leaves `objtool-enabled` empty here.
define OBJTOOL_RULE
$(obj)/stridekit.o: $(obj)/stridekit.o_shipped
	$(Q)cp $< $@ $(if $(objtool-enabled),&& $(objtool) $(objtool-args) --link $@)
endef
export KBUILD_TAIL = $(value OBJTOOL_RULE)

OUT := target/module
ARCHIVE := target/x86_64-unknown-none/release/libstridekit.a

.DELETE_ON_ERROR:
.PHONY: module FORCE

# kbuild writes beside its sources, so it works on copies.
module: $(OUT)/stridekit.o_shipped
	cp -p main.c $(BINDINGS)/include/stridekit.h $(OUT)
	printf '%s\n' "$$(cat Kbuild)" "$$KBUILD_TAIL" > $(OUT)/Kbuild
	touch $(OUT)/.stridekit.o.cmd
	$(MAKE) -C $(KDIR) M=$(abspath $(OUT)) modules

# The archive's date says nothing: for another kernel, Cargo may put an older build in its place.
$(OUT)/stridekit.o_shipped: $(ARCHIVE) FORCE
	mkdir -p $(OUT)
	ld -r --gc-sections $(ENTRIES:%=-u %) -T merge.ld -o $@ $<
	objcopy $(ENTRIES:%=-G %) $@

# core and compiler_builtins need the same flags, so they are built from source.
$(ARCHIVE): FORCE
	RUSTC_BOOTSTRAP=1 RUSTFLAGS="$(KERNEL_RUSTFLAGS)" cargo build --release --locked \
		--manifest-path $(BINDINGS)/Cargo.toml --target-dir target \
		--target x86_64-unknown-none -Zbuild-std=core

# Builds target/module/damage.ko for x86-64. It needs a Rust toolchain with rust-src.
#
#   make KDIR=KERNEL_HEADERS BINDINGS=STRIDEKIT/bindings/c

KDIR ?= /lib/modules/$(shell uname -r)/build
BINDINGS ?= ../../bindings/c

# The functions that the module may call. The linker drops whatever these do not reach.
ENTRIES := stridekit_blit stridekit_copy stridekit_orient_rect stridekit_reduce \
	stridekit_status_message

# The target already has the kernel's code model, no red zone and no vector registers. These add
# the relocations that the module loader knows, and the mitigations of Debian's configuration.
KERNEL_RUSTFLAGS := -Crelocation-model=static -Zplt=yes -Cjump-tables=no \
	-Zretpoline-external-thunk -Zfunction-return=thunk-extern \
	-Ctarget-feature=+harden-sls-ijmp,+harden-sls-ret
OBJTOOL_FLAGS := --link --module --orc --retpoline --rethunk --sls

OUT := target/module
ARCHIVE := target/x86_64-unknown-none/release/libstridekit.a

.DELETE_ON_ERROR:
.PHONY: module FORCE

# kbuild writes beside its sources, so it works on copies.
module: $(OUT)/stridekit.o_shipped
	cp -p Kbuild main.c $(BINDINGS)/include/stridekit.h $(OUT)
	touch $(OUT)/.stridekit.o.cmd
	$(MAKE) -C $(KDIR) M=$(abspath $(OUT)) modules

# kbuild does not run objtool on a shipped object, which would then lack unwind and thunk tables.
$(OUT)/stridekit.o_shipped: $(ARCHIVE) merge.ld Makefile
	mkdir -p $(OUT)
	ld -r --gc-sections $(ENTRIES:%=-u %) -T merge.ld -o $@ $<
	objcopy $(ENTRIES:%=-G %) $@
	$(KDIR)/tools/objtool/objtool $(OBJTOOL_FLAGS) $@

# core and compiler_builtins need the same flags, so they are built from source.
$(ARCHIVE): FORCE
	RUSTC_BOOTSTRAP=1 RUSTFLAGS="$(KERNEL_RUSTFLAGS)" cargo build --release --locked \
		--manifest-path $(BINDINGS)/Cargo.toml --target-dir target \
		--target x86_64-unknown-none -Zbuild-std=core

# Builds target/TARGET/libstridekit.a, which exports only stridekit_*. It needs Rust, from rustup.
#
#   make                                  for this machine
#   make TARGET=thumbv7em-none-eabihf     for a board, after `rustup target add`
#   make TARGET=thumbv8m.main-none-eabihf CPU=cortex-m55 OPT=s

# A firmware's own build often has variables of these names, so the environment's are not taken.
# One of `rustc --print target-list`.
TARGET =
# One of `rustc --print target-cpus --target TARGET`.
CPU =
# 3 for speed, or s for size.
OPT = 3
# The folder for everything that is built.
OUT = target

RUSTC ?= rustc

.PHONY: library clean

# Cargo knows what is out of date. The archive keeps its date unless it changes.
library: $(OUT)/archive
	@"$(OUT)/archive" . "$(OUT)" "TARGET=$(TARGET)" "CPU=$(CPU)" "OPT=$(OPT)"

$(OUT)/archive: archive/src/main.rs
	@mkdir -p "$(OUT)"
	$(RUSTC) --edition 2024 -o "$@" $<

clean:
	cargo clean --target-dir "$(OUT)"

# shellcheck shell=bash
# Shared by the scripts that check the project.

# Usage: need COMMAND PACKAGE...    Installs the Debian packages if COMMAND is missing.
need() {
    command -v "$1" >/dev/null || apt_install "${@:2}"
}

# apt refuses to run beside itself, so scripts take turns.
apt_install() {
    {
        flock 9
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
    } >&2 9</etc/apt
}

# Usage: from_conda NAME PACKAGE...    Prints the bin folder of a cached set of conda-forge's packages.
from_conda() (
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/stridekit/$1
    mkdir -p "${prefix%/*}"
    exec 9>"$prefix.lock"
    flock 9
    if [[ ! -f $prefix/complete ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "micromamba is needed, to install ${*:2}" >&2
            exit 1
        fi
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}" >&2 || exit
        touch "$prefix/complete"
    fi
    echo "$prefix/bin"
)

# This and `minimum_rust` are called from the repository's root.
minimum_rust_version() {
    sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml
}

# Prints the bin folder of the oldest Rust that stridekit supports, with rust-src.
minimum_rust() {
    local version
    version=$(minimum_rust_version)
    # Without its dependencies, which are a C toolchain of conda's own.
    from_conda "minimum-rust-$version" --no-deps \
        {rust,rust-src,"rust-std-$(rustc --print host-tuple)"}"=$version.0"
}

need_linters() {
    cargo fmt --version >/dev/null || rustup component add rustfmt
    cargo clippy --version >/dev/null || rustup component add clippy
}

# Usage: check TITLE COMMAND...    Runs one of several checks, and goes on if it fails.
check() {
    local start=$SECONDS
    echo "== $1"
    if "${@:2}"; then
        checks_passed=$((checks_passed + 1))
        echo "passed in $((SECONDS - start)) s"
    else
        checks_failed=$((checks_failed + 1))
        echo "FAILED: $1"
    fi
}
checks_passed=0 checks_failed=0

# Counts the checks, and fails if one did.
sum_up() {
    echo "$checks_passed passed, $checks_failed failed"
    ((checks_failed == 0))
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

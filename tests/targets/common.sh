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

# shellcheck shell=bash
# Shared by the scripts in this folder.

# Usage: need COMMAND PACKAGE...    Installs the Debian packages if COMMAND is missing.
need() {
    command -v "$1" >/dev/null || apt_install "${@:2}"
}

apt_install() {
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

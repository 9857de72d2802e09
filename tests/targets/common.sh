# shellcheck shell=bash
# Shared by the scripts in this folder.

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

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

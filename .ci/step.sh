# shellcheck shell=bash
# How every step starts: in the repository's root, with a linker and the same build settings.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
repository=$PWD
source tests/targets/common.sh

# Nearly all of the time is compiling. Nothing is rebuilt or debugged here, and one codegen unit
# takes a fifth less CPU time than several.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
export CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1 CARGO_PROFILE_TEST_CODEGEN_UNITS=1
# Huge pages for rustc's allocator save another twentieth.
export MALLOC_CONF=thp:always,metadata_thp:always

need cc gcc libc6-dev

# Puts a Python with PyTorch, OpenCV and the linters first on PATH. Two lanes may ask at once.
need_python() {
    local venv=${XDG_CACHE_HOME:-$HOME/.cache}/stridekit/python
    export PATH=$venv/bin:$PATH PIP_ROOT_USER_ACTION=ignore
    mkdir -p "${venv%/*}"
    (
        flock 9
        cd "$repository/bindings/python" || exit
        # The environment keeps a copy of its pins, which is written last.
        cat environment.yml requirements.txt | cmp -s - "$venv/pins" && exit
        if ! command -v micromamba >/dev/null; then
            echo "micromamba is needed, to install PyTorch from conda-forge" >&2
            exit 1
        fi
        rm -rf "$venv"
        micromamba create --quiet --yes --no-pyc --prefix "$venv" --file environment.yml
        "$venv/bin/pip" install --quiet --no-compile --no-deps --requirement requirements.txt
        "$venv/bin/pip" check
        cat environment.yml requirements.txt >"$venv/pins"
    ) 9>"$venv.lock"
}

# shellcheck shell=bash
# How every step starts: in the repository's root, with a linker and the same build settings.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
source tests/targets/common.sh

# Nearly all of the time is compiling. Nothing is rebuilt or debugged here, and one codegen unit
# takes a fifth less CPU time than several.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
export CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1 CARGO_PROFILE_TEST_CODEGEN_UNITS=1

need cc gcc libc6-dev

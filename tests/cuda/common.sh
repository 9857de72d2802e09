# shellcheck shell=bash
# Shared by the scripts in this folder.

# Usage: build CARGO_ARGUMENT...    Builds, and remembers the files for `built`.
build() {
    messages=$(cargo build --locked --message-format=json-render-diagnostics "$@")
}

# Usage: built TARGET    Prints the path of that target's program or shared library.
built() {
    python3 -c '
import json, sys
messages = [m for m in map(json.loads, sys.stdin) if m["reason"] == "compiler-artifact"]
[message] = [m for m in messages if m["target"]["name"] == sys.argv[1]]
print(message["executable"] or message["filenames"][0])' "$1" <<<"$messages"
}

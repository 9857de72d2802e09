# shellcheck shell=bash
# Shared by the scripts in this folder.

# Usage: build CARGO_ARGUMENT...    Builds, and remembers the files for `built`.
build() {
    messages=$(cargo build --locked --message-format=json-render-diagnostics "$@")
}

# Usage: built TARGET    Prints the path of that target's program or library.
built() {
    python3 -c '
import json, sys
messages = [m for m in map(json.loads, sys.stdin) if m["reason"] == "compiler-artifact"]
[message] = [m for m in messages if m["target"]["name"] == sys.argv[1]]
print(message["executable"] or message["filenames"][0])' "$1" <<<"$messages"
}

# Usage: link_producer FOLDER    Makes the shared library that consumer.py loads.
link_producer() {
    echo '{ global: producer_*; local: *; };' >target/producer.map
    cc -shared -pthread -Wl,--gc-sections,--version-script=target/producer.map \
        -Wl,--undefined=producer_{new,export,sum,evict,free} \
        "$(built cuda_producer)" -ldl -lm -o "$1/libcuda_producer.so"
}

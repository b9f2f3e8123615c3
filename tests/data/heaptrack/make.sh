#!/bin/sh
# Records store.cc with heaptrack, raw and interpreted, and asks heaptrack_print what it holds.
set -e
cd "$(dirname "$0")"
here=$PWD
mkdir -p /tmp/store && cp store.cc /tmp/store && cd /tmp/store
g++ -O1 -g1 -o store store.cc
heaptrack --raw -o store ./store >/dev/null
zstd -dc store.raw.zst >"$here/store.raw"
/usr/lib/heaptrack/libexec/heaptrack_interpret <"$here/store.raw" >"$here/store.txt"
mkdir -p "$here/expected"
for cost in allocations leaked peak; do
    heaptrack_print --disable-builtin-suppressions --disable-embedded-suppressions \
        --flamegraph-cost-type $cost -F "$here/expected/$cost.folded" "$here/store.txt" >/dev/null
done

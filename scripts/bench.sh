# shellcheck shell=sh
# ./build.sh bench [ROW...]: see docs/performance.md.

install_packages "$BUILD_PACKAGES python3 python3.11-dbg time binutils google-perftools
libjemalloc-dev heaptrack llvm linux-perf libdevel-nytprof-perl libdeflate-tools"
install_peers
command -v npm >/dev/null || install_packages "nodejs npm"
build build hotarc
if [ "${1:-}" = record-heap ]; then
    /usr/bin/python3 bench/heap.py "$@"
elif [ "${1:-}" = page ]; then
    install_packages "chromium firefox-esr graphviz"
    install_node_packages
    /usr/bin/python3 bench/page.py
else
    /usr/bin/python3 bench/run.py "$@"
fi

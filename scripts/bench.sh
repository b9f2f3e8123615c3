# shellcheck shell=sh
# ./build.sh bench [ROW...]: see docs/performance.md.

install_packages "$BUILD_PACKAGES python3 python3-dbg time binutils google-perftools
libjemalloc-dev heaptrack llvm linux-perf libdevel-nytprof-perl libdeflate-tools zstd"
install_peers
command -v npm >/dev/null || install_packages "nodejs npm"
build build hotarc
case ${1:-} in
record) "$PYTHON" bench/record.py ;;
record-heap) "$PYTHON" bench/heap.py "$@" ;;
page)
    install_packages "chromium firefox-esr graphviz"
    install_node_packages
    "$PYTHON" bench/page.py
    ;;
*) "$PYTHON" bench/run.py "$@" ;;
esac

# shellcheck shell=sh
# What building and testing need, and how build.sh installs it.

LIBRARY_PACKAGES="libc6-dev libelf-dev libdw-dev libiberty-dev libdeflate-dev
zlib1g-dev libzstd-dev liblzma-dev libpcre2-dev libyajl-dev libedit-dev libcapstone-dev
libcurl4-openssl-dev libdebuginfod-dev libncurses-dev"
BUILD_PACKAGES="gcc make cmake pkgconf $LIBRARY_PACKAGES"

TEST_PACKAGES="libcmocka-dev python3-pytest python3-pytest-xdist"

# The collectors, the tools that results are compared with, and compilers for test programs.
PEER_PACKAGES="g++ binutils clang lld mold llvm
libclang-rt-dev rustc dwz xz-utils zstd gcc-arm-linux-gnueabihf gcc-mingw-w64-x86-64
gcc-mingw-w64-i686 libgoogle-perftools-dev google-perftools libjemalloc-dev heaptrack linux-perf valgrind
debuginfod graphviz ghostscript openssl tmux less chromium firefox-esr python3-dbg groff-base zsh fish locales
time binutils-powerpc64-linux-gnu iproute2 strace musl-tools"

# Peers that Debian lacks, or has too old. The tests that need them skip if they are missing.
PEERS="${XDG_CACHE_HOME:-$HOME/.cache}/hotarc/peers"
PATH="$PATH:$PEERS/bin"

# The system's own, which has the packaged pytest.
PYTHON=${PYTHON:-/usr/bin/python3}

install_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "build.sh: this is not Debian, so nothing is installed; the build names what it lacks"
        return
    fi
    missing=
    for package in $1; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "build.sh: installing$missing"
    sudo=
    [ "$(id -u)" -eq 0 ] || sudo=sudo
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

install_peers() {
    [ ! -x "$PEERS/bin/go" ] || [ ! -x "$PEERS/bin/gprof2dot" ] || return 0
    if command -v micromamba >/dev/null; then
        echo "build.sh: installing go and gprof2dot in $PEERS"
        micromamba create -q -y -p "$PEERS" -c conda-forge go-nocgo gprof2dot >/dev/null
    else
        echo "build.sh: without micromamba, comparisons need go and gprof2dot on PATH or are skipped"
    fi
}

install_node_packages() {
    command -v npm >/dev/null || install_packages "nodejs npm"
    [ -d node_modules ] || npm install --silent --no-package-lock --no-audit --no-fund
}

install_test_tools() {
    install_packages "$BUILD_PACKAGES $TEST_PACKAGES $PEER_PACKAGES"
    install_peers
    install_node_packages
}

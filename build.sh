#!/bin/sh
# Builds, tests and tries hotarc. Packagers can ignore this and use CMake directly.
set -eu
cd "$(dirname "$0")"
. scripts/packages.sh

usage() {
    cat <<USAGE
Usage: ./build.sh [COMMAND [ARGUMENTS]]

  (none)     build build/hotarc
  demo       install what is missing, build, and profile a small example
  test       run the light tests, which need only pytest; arguments go to pytest
  test-all   install the peers, browsers and cross compilers, and run every test
  sanitize   the same under AddressSanitizer and UndefinedBehaviorSanitizer
  lint       the formatters, linters and type checks
  bench      compare speed and memory with the peers; arguments choose workloads
  fuzz       run the fuzzers; arguments choose targets
  spark      test the Spark job in local mode
  package    make a Debian package in build/package
  portable   make build/portable/hotarc, one file that needs only the C library
  aarch64    cross-build for Arm, and run the light tests under qemu
  root NAME  run demo and test in a bare Debian, such as trixie or sid; needs root
USAGE
}

# build DIRECTORY TARGET [CMAKE OPTIONS]
build() {
    directory=$1 target=$2
    shift 2
    mkdir -p "$directory"
    echo "build.sh: building in $directory"
    if ! cmake -S . -B "$directory" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@" \
        >"$directory/configure.log" 2>&1; then
        cat "$directory/configure.log" >&2
        echo "build.sh: on Debian, './build.sh demo' installs what the build needs" >&2
        exit 1
    fi
    grep '^hotarc is built without' "$directory/configure.log" || true
    cmake --build "$directory" --target "$target" --parallel "$(nproc)"
}

# run_tests light|all DIRECTORY SANITIZERS [PYTEST ARGUMENTS]
run_tests() {
    export HOTARC_TESTS="$1"
    tested=$2 sanitizers=$3
    shift 3
    install_packages "$BUILD_PACKAGES $TEST_PACKAGES"
    [ "$HOTARC_TESTS" = light ] || install_test_tools
    build "$tested" all -DHOTARC_TESTS=ON -DHOTARC_SANITIZE="$sanitizers"
    (cd "$tested" && ctest --output-on-failure --parallel "$(nproc)")
    HOTARC="$PWD/$tested/hotarc" HOTARC_SANITIZE="$sanitizers" "$PYTHON" -m pytest "$@"
}

demo() {
    install_packages "$BUILD_PACKAGES"
    build build hotarc
    mkdir -p build/demo
    cc -O1 -g -o build/demo/wordcount examples/wordcount.c
    printf '\n$ build/hotarc record -o build/demo/hotarc.pb.gz -- build/demo/wordcount\n'
    build/hotarc record -o build/demo/hotarc.pb.gz -- build/demo/wordcount
}

command=${1:-build}
[ $# -eq 0 ] || shift
case $command in
build) build build all ;;
demo) demo ;;
test) run_tests light build "" "$@" ;;
test-all) run_tests all build "" "$@" ;;
sanitize) run_tests all build-sanitize address,undefined "$@" ;;
lint | bench | fuzz | spark | package | portable | root | aarch64)
    # shellcheck source=/dev/null
    . "scripts/$command.sh"
    ;;
help | -h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac

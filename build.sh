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
  test       install what the tests need and run them; arguments go to pytest
  sanitize   the same under AddressSanitizer and UndefinedBehaviorSanitizer
  lint       the formatters, linters and type checks
  bench      compare speed and memory with the peers; arguments choose workloads
  fuzz       run the fuzzers; arguments choose targets
  spark      test the Spark job in local mode
  package    make a Debian package in build/package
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
        echo "build.sh: on Debian, './build.sh demo' installs what the build needs:" >&2
        echo "$BUILD_PACKAGES" >&2
        exit 1
    fi
    cmake --build "$directory" --target "$target" --parallel "$(nproc)"
}

# run_tests DIRECTORY SANITIZERS [PYTEST ARGUMENTS]
run_tests() {
    tested=$1 sanitizers=$2
    shift 2
    install_test_tools
    build "$tested" all -DHOTARC_TESTS=ON -DHOTARC_WERROR=ON -DHOTARC_SANITIZE="$sanitizers"
    (cd "$tested" && ctest --output-on-failure)
    HOTARC="$PWD/$tested/hotarc" HOTARC_SANITIZE="$sanitizers" /usr/bin/python3 -m pytest "$@"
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
test) run_tests build "" "$@" ;;
sanitize) run_tests build-sanitize address,undefined "$@" ;;
lint | bench | fuzz | spark | package)
    # shellcheck source=/dev/null
    . "scripts/$command.sh"
    ;;
help | -h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac

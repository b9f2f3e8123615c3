# shellcheck shell=sh
# ./build.sh fuzz [TARGET...]: runs each target for FUZZ_SECONDS (300) under ASan and UBSan.
# Findings land in build-fuzz/findings; once fixed, they belong in tests/fuzz/inputs/TARGET.

install_packages "$BUILD_PACKAGES libcmocka-dev clang libclang-rt-dev llvm python3 gcc-mingw-w64-x86-64"
build build all -DHOTARC_TESTS=ON
build build-fuzz fuzz -DCMAKE_C_COMPILER=clang -DHOTARC_LIBFUZZER=ON -DHOTARC_SANITIZE=address,undefined
/usr/bin/python3 scripts/fuzz.py --seconds "${FUZZ_SECONDS:-300}" "$@"
